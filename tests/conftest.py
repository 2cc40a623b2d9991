import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_data_folder(tmp_path_factory, monkeypatch):
    """Keep each test's ledger, settings and models away from the user's and from other tests'."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("NEURAL_ENLARGE_DATA", str(folder))
    return folder


@pytest.fixture
def on_tensorflow(monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "tensorflow")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of third-party pictures and models, which is not part of the repository."""
    folder = os.environ.get("NEURAL_ENLARGE_REFERENCE_DATA")
    if not folder:
        pytest.skip("NEURAL_ENLARGE_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture(autouse=True)
def trash(tmp_path_factory, monkeypatch):
    """Stands in for the user's own trash, and gives the contents of the files in it."""
    folder = tmp_path_factory.mktemp("trash")

    def move(path):
        shutil.move(path, folder / str(len(list(folder.iterdir()))))

    monkeypatch.setattr("send2trash.send2trash", move)
    return lambda: [path.read_bytes() for path in sorted(folder.iterdir())]
