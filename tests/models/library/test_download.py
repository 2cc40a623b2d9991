import ssl
import sys
import tempfile

import pytest
import trustme

from neural_enlarge.errors import ModelError
from neural_enlarge.models.library import download
from neural_enlarge.models.library.download import download_model, is_downloaded
from neural_enlarge.models.library.library import add_model, load_model
from tests.models.local_server import MODEL, serving
from tests.models.pth_files import save
from tests.models.random_weights import compact


@pytest.fixture
def files_left(private_data_folder, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(private_data_folder))
    return lambda: list(private_data_folder.rglob("*"))


def test_a_download_reports_progress_and_can_be_used_by_name(files_left):
    steps = []
    with serving() as entry:
        assert not is_downloaded(entry)
        model = download_model(entry, lambda *step: steps.append(step))
    assert len(steps) > 3 and steps == sorted(steps) and steps[-1] == (len(MODEL), len(MODEL))
    assert is_downloaded(entry) and list(load_model(entry.name).networks) == [4]
    assert files_left() == [model.path.parent, model.path]


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ({"body": MODEL[:-1] + b"!"}, "SHA-256"),
        ({"body": MODEL * 2}, "SHA-256"),
        ({"body": MODEL[:1000], "length": len(MODEL)}, "broke off"),
        ({"status": 404}, "status 404"),
    ],
)
def test_a_failed_download_leaves_nothing(server, message, files_left):
    with serving(**server) as entry, pytest.raises(ModelError, match=message):
        download_model(entry)
    assert not files_left()


def test_a_silent_server_is_given_up_on(files_left, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    with (
        serving(MODEL[:1000], length=len(MODEL), stall=True) as entry,
        pytest.raises(ModelError, match="does not answer"),
    ):
        download_model(entry)
    assert not files_left()


def test_a_cancelled_download_leaves_nothing(files_left):
    def cancel(done, total):
        if done > total / 2:
            raise InterruptedError

    with serving() as entry, pytest.raises(InterruptedError):
        download_model(entry, cancel)
    assert not files_left()


def test_certificates_are_checked(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with serving(tls=tls) as entry:
        with pytest.raises(ModelError, match="secure connection"):
            download_model(entry)
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
        assert download_model(entry).name == entry.name


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a test add to them")
def test_the_systems_certificates_are_trusted(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))  # Requests ignores it
    with serving(tls=tls) as entry:
        assert download_model(entry).name == entry.name


def test_a_folder_that_has_the_model_saves_the_download(tmp_path):
    with serving() as entry:
        add_model(save(tmp_path / f"{entry.name}.pth", compact()).parent)
        assert is_downloaded(entry)
