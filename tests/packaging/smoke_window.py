"""The built app on a Linux desktop. It needs dist/, so it runs only when named."""

import configparser
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.packaging.shipped import SECONDS, Program, assert_enlarged

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb and xdotool")


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def wait_until(condition, process):
    deadline = time.monotonic() + SECONDS / 3
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.2)


def xdotool(display, *arguments):
    environment = os.environ | {"DISPLAY": display}
    subprocess.run(["xdotool", *arguments], env=environment, check=True, timeout=SECONDS / 3)


def test_the_window_enlarges_a_picture_and_shows_it_in_a_folder(app, app_folder, display, tmp_path):
    opener, opened = tmp_path / "bin" / "xdg-open", tmp_path / "opened"
    opener.parent.mkdir()
    opener.write_text('#!/bin/sh\n{ export -p; echo "opened $1"; } >"$HOME/opened"\n')
    opener.chmod(0o755)
    opened.touch()
    result, data = tmp_path / "in" / "a_2x.png", tmp_path / ".local" / "share" / "neural-enlarge"

    def focus():
        xdotool(display, "search", "--onlyvisible", "--name", "^Neural Enlarge$", "windowfocus")
        time.sleep(1)  # for Qt to see that it has the focus

    command = [app_folder / "neural-enlarge-gui", "in/a.png"]
    environment = app.environment | {"DISPLAY": display, "PATH": str(opener.parent)}
    window = subprocess.Popen(command, cwd=tmp_path, env=environment)
    try:
        wait_until(lambda: any(b"a.png" in f.read_bytes() for f in data.rglob("*.jsonl")), window)
        focus()
        xdotool(display, "key", "ctrl+Return")
        wait_until(result.exists, window)
        assert_enlarged(result)

        def is_shown():
            xdotool(display, "key", "ctrl+shift+e")
            return "opened file:" in opened.read_text()

        wait_until(is_shown, window)
        assert "_internal" not in opened.read_text()
        mapped = Path(f"/proc/{window.pid}/maps").read_text().splitlines()
        assert not [line for line in mapped if "python" in line and str(app_folder) not in line]
        xdotool(display, "key", "F1")
        xdotool(display, "search", "--sync", "--onlyvisible", "--name", "^Manual")
        focus()
        xdotool(display, "key", "ctrl+q")
        assert window.wait(SECONDS) == 0
    finally:
        window.kill()
    assert not (data / "window.log").exists() or "ERROR" not in (data / "window.log").read_text()


def test_installing_adds_the_menu_entry_and_commands_and_removing_undoes_it(app_folder, tmp_path):
    install = Program(app_folder / "install.sh", tmp_path)
    install()
    entry_file = tmp_path / ".local/share/applications/neural-enlarge.desktop"
    subprocess.run(["desktop-file-validate", entry_file], check=True)
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(entry_file, "utf-8")
    gui = str(app_folder / "neural-enlarge-gui")
    assert shlex.split(entry["Desktop Entry"]["Exec"]) == [gui, "%F"]
    assert "image/jpeg=neural-enlarge.desktop" in entry_file.with_name("mimeinfo.cache").read_text()
    assert "neural-enlarge" in Program(tmp_path / ".local/bin/neural-enlarge", tmp_path)(
        "--version"
    )
    install("--remove")
    assert not list(tmp_path.glob(".local/**/neural-enlarge*"))
