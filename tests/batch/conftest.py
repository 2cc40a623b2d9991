import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_pictures_path", lambda: tmp_path / "Pictures")


@pytest.fixture
def in_pools(monkeypatch):
    """Send even the tests' tiny pictures through the reading and writing threads."""
    monkeypatch.setattr("neural_enlarge.batch.pipeline.TINY_BYTES", 0)
