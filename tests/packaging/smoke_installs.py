"""Installs the project into fresh environments. Slow, so it runs only when named."""

import shutil
import subprocess
import sys

import pytest

from tests.packaging.shipped import ROOT, Program, assert_folder_enlarged, draw_folder

PYTHON = (ROOT / ".python-version").read_text("utf-8").strip()

# Fails for a module or a resource that pyproject.toml has missed.
LIST_FILES = """
import pathlib, neural_enlarge
package = pathlib.Path(neural_enlarge.__file__).parent
print(*(path.relative_to(package).as_posix() for path in package.rglob("*")), sep="\\n")
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def environment(tmp_path):
    yield tmp_path / "venv"
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)  # it takes gigabytes


def assert_works(environment, home):
    scripts = environment / ("Scripts" if sys.platform == "win32" else "bin")
    installed = run(scripts / "python", "-c", LIST_FILES, cwd=home).splitlines()
    tracked = run("git", "ls-files", "neural_enlarge", "resources", cwd=ROOT).splitlines()
    assert {name.removeprefix("neural_enlarge/") for name in tracked} <= set(installed)
    assert {f"manual/{page.name}" for page in (ROOT / "docs").glob("*.md")} <= set(installed)
    assert shutil.which("neural-enlarge-gui", path=scripts)
    run(scripts / "python", "-c", "from neural_enlarge.gui.app import main", cwd=home)
    draw_folder(home)
    Program(scripts / "neural-enlarge", home).enlarge("in")
    assert_folder_enlarged(home / "in_2x")


def test_a_wheel(environment, tmp_path):
    run("uv", "build", "--quiet", "--out-dir", tmp_path / "dist", ROOT)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    run("uv", "venv", "--quiet", "--no-project", "--python", PYTHON, environment)
    run("uv", "pip", "install", "--quiet", "--python", environment, wheel)
    assert_works(environment, tmp_path)


def test_pip_from_git(environment, tmp_path):
    run("uv", "venv", "--quiet", "--no-project", "--seed", "--python", PYTHON, environment)
    # pip would take minutes over the dependencies. It still checks that they are the right ones.
    run("uv", "pip", "install", "--quiet", "--python", environment, "-r", ROOT / "pyproject.toml")
    python = run("uv", "python", "find", environment).strip()
    run(python, "-m", "pip", "install", "--quiet", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert_works(environment, tmp_path)
