"""What the library keeps in the user's data folder: added models and the list of folders."""

import json
from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from neural_enlarge.errors import ModelError
from neural_enlarge.locations import data_folder, write_whole
from neural_enlarge.models.files import explained

if TYPE_CHECKING:
    from neural_enlarge.models.graph.network import Network

FORMAT_VERSION = 1


def models_folder() -> Path:
    return data_folder() / "models"


def keep(
    network: Network,
    name: str,
    taken: Collection[str] = (),
    about: Mapping[str, str] | None = None,
) -> Path:
    """Store a network as `name`, or as `name-2` and so on where that means another model."""
    from neural_enlarge.models.model_file import network_to_bytes

    contents = network_to_bytes(network, about)
    name = name.lstrip(".") or "model"  # hidden files are not listed
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    paths = (models_folder() / f"{free}.safetensors" for free in names if free not in taken)
    with explained(Path(name)):
        path = next(path for path in paths if not path.exists() or path.read_bytes() == contents)
        if not path.exists():
            write_whole(path, contents)
        return path


def linked_folders() -> list[Path]:
    path = _folder_list()
    with explained(path):
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > FORMAT_VERSION:
                raise ModelError("it was made by a newer version of Neural Enlarge")
            return [Path(folder) for folder in stored["folders"]]
        except FileNotFoundError:
            return []
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"it is damaged: delete it from {path.parent}") from error


def link_folder(folder: Path) -> None:
    folders = linked_folders()
    if folder not in folders and folder != models_folder().resolve():
        _save_folders([*folders, folder])


def unlink_folder(folder: Path) -> bool:
    """Forget a folder, and say whether it was known."""
    folders = linked_folders()
    if folder in folders:
        _save_folders([other for other in folders if other != folder])
    return folder in folders


def _folder_list() -> Path:
    return data_folder() / "model-folders.json"


def _save_folders(folders: list[Path]) -> None:
    stored = {"version": FORMAT_VERSION, "folders": [str(folder) for folder in folders]}
    with explained(path := _folder_list()):
        write_whole(path, json.dumps(stored, indent=2).encode())
