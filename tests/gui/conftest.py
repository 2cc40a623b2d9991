import platformdirs
import pytest

from neural_enlarge.gui.app import Application
from tests.gui.user import User


@pytest.fixture(scope="session")
def qapp_cls():
    return lambda arguments: Application()


@pytest.fixture(autouse=True)
def pictures_folder(tmp_path, monkeypatch):
    """Where the results of pasted pictures go."""
    monkeypatch.setattr(platformdirs, "user_pictures_path", lambda: tmp_path / "Pictures")
    return tmp_path / "Pictures" / "Neural Enlarge"


@pytest.fixture
def launch(qtbot):
    users = []

    def open_another_window():
        users.append(User(qtbot))
        return users[-1]

    yield open_another_window
    for user in users:
        user.quit()


@pytest.fixture
def user(launch):
    return launch()
