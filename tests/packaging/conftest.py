import shutil
import sys

import pytest

from tests.packaging.shipped import ROOT, Program, draw_folder

ON_MAC = sys.platform == "darwin"


@pytest.fixture(scope="session")
def app_folder(tmp_path_factory):
    """A copy of the built app, away from the checkout and under an awkward name."""
    built = ROOT / "dist" / ("Neural Enlarge.app" if ON_MAC else "neural-enlarge")
    assert built.is_dir(), "build the app first: see docs/packaging.md"
    folder = shutil.copytree(built, tmp_path_factory.mktemp("app") / "mes äpps" / built.name, True)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def app(app_folder, tmp_path):
    """The app's command, run in a home that holds a folder of pictures called `in`."""
    draw_folder(tmp_path)
    programs = app_folder / "Contents" / "MacOS" if ON_MAC else app_folder
    return Program(programs / "neural-enlarge", tmp_path)
