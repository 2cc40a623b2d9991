import shutil

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_pictures_path", lambda: tmp_path / "Pictures")


@pytest.fixture(autouse=True)
def trash(tmp_path_factory, monkeypatch):
    """Stands in for the user's own trash, and gives the contents of the files in it."""
    folder = tmp_path_factory.mktemp("trash")

    def move(path):
        shutil.move(path, folder / str(len(list(folder.iterdir()))))

    monkeypatch.setattr("send2trash.send2trash", move)
    return lambda: [path.read_bytes() for path in sorted(folder.iterdir())]
