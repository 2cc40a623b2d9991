"""Fetches a catalogue model. This is the app's only use of the network."""

import hashlib
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from neural_enlarge.errors import ModelError
from neural_enlarge.models.files import explained
from neural_enlarge.models.library import store
from neural_enlarge.models.library.catalogue import CatalogueEntry
from neural_enlarge.models.library.library import ListedModel, list_models

TIMEOUT_SECONDS = 15
_CHUNK_BYTES = 1 << 16


def is_downloaded(entry: CatalogueEntry) -> bool:
    return any(model.name == entry.name for model in list_models())


def download_model(
    entry: CatalogueEntry, on_progress: Callable[[int, int], object] = lambda done, total: None
) -> ListedModel:
    """Download, check and add a model. A failure or a cancel leaves nothing behind.

    `on_progress(bytes_done, bytes_in_all)` may raise to cancel.
    """
    from neural_enlarge.models.importers.reading import read_model_file

    on_progress(0, entry.size)
    contents = bytearray()
    with closing(_chunks(entry)) as chunks:
        for chunk in chunks:
            contents += chunk
            if len(contents) > entry.size:
                break
            on_progress(len(contents), entry.size)
    if hashlib.sha256(contents).hexdigest() != entry.sha256:
        raise ModelError(f"the download of {entry.name} failed its SHA-256 check and was discarded")
    with explained(Path(entry.name)), TemporaryDirectory() as folder:
        path = Path(folder, Path(urlsplit(entry.url).path).name)
        path.write_bytes(contents)
        network = read_model_file(path)
    about = {"author": entry.author, "licence": entry.licence, "source": entry.url}
    kept = store.keep(network, entry.name, about=about)
    return ListedModel(kept.stem, "added", kept)


def _chunks(entry: CatalogueEntry) -> Generator[bytes]:
    import requests

    host = urlsplit(entry.url).hostname
    try:
        with (
            _session() as session,
            session.get(entry.url, stream=True, timeout=TIMEOUT_SECONDS) as response,
        ):
            if response.ok:
                yield from response.iter_content(_CHUNK_BYTES)
                return
            cause = f"{host} answered with status {response.status_code}"
    except requests.exceptions.SSLError:
        cause = f"no secure connection to {host} could be verified"
    except requests.exceptions.ChunkedEncodingError:
        cause = f"the connection to {host} broke off"
    except OSError:
        cause = f"{host} does not answer; check the internet connection"
    raise ModelError(f"cannot download {entry.name}: {cause}")


def _session() -> Any:
    """Trusts the system's certificates, such as a company proxy's, beside those of Requests."""
    import ssl

    import requests
    import truststore

    # `inject_into_ssl` would change TLS for the whole of a program that imports us.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    class Adapter(requests.adapters.HTTPAdapter):
        def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
            host, pool = super().build_connection_pool_key_attributes(*args, **options)
            return host, pool | {"ssl_context": context}

    session = requests.Session()
    session.mount("https://", Adapter())
    return session
