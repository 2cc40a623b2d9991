import os
import subprocess
import sys
import time

import psutil
import pytest

from neural_enlarge.engines.child_process import Child, ChildCrashed
from neural_enlarge.engines.errors import OutOfMemory
from neural_enlarge.errors import DeviceError


def test_results_and_errors_come_back_and_the_child_lives_on():
    with Child() as child:
        with pytest.raises(DeviceError, match="ValueError: invalid literal"):
            child.call(int, "x")
        with pytest.raises(OutOfMemory):
            child.call(bytearray, 2**60)
        assert child.call(bytes, 3_000_000) == bytes(3_000_000)


def test_what_a_call_prints_is_caught(capfd):
    with Child() as child:
        for descriptor in 1, 2:
            child.call(os.write, descriptor, b"noise")
            assert child.printed == "noise"
        child.call(int)
        assert child.printed == ""
    assert capfd.readouterr() == ("", "")


def test_start_up_scripts_may_print(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('hello', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    with Child() as child:
        assert child.call(abs, -3) == 3


def test_python_files_in_the_current_folder_are_not_run(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.setattr(sys, "path", [os.path.abspath(entry) for entry in sys.path])  # noqa: PTH100
    monkeypatch.chdir(tmp_path)
    with Child() as child:
        assert child.call(abs, -3) == 3


def test_a_crash_is_an_error():
    with Child() as child, pytest.raises(ChildCrashed):
        child.call(os._exit, 139)


def test_cancelling_kills_a_busy_child():
    def cancel():
        raise KeyboardInterrupt

    child = Child()
    process = psutil.Process(child.call(os.getpid))
    with pytest.raises(KeyboardInterrupt):
        child.call(time.sleep, 600, on_wait=cancel)
    process.wait(10)
    assert not child.is_open


def test_the_child_ends_when_its_parent_is_killed():
    code = (
        "import os; from neural_enlarge.engines.child_process import Child\n"
        "child = Child(); print(child.call(os.getpid), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    _, alive = psutil.wait_procs([child], timeout=2)
    assert not alive or child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in executable is a script")
@pytest.mark.parametrize("entry", ["serve_if_child()", "Child()"])
def test_a_frozen_app_serves_as_its_own_child(tmp_path, monkeypatch, entry):
    app = tmp_path / "app"
    app.write_text(
        f"#!{sys.executable}\n"
        "from neural_enlarge.engines.child_process import Child, serve_if_child\n"
        f"{entry}\n"
    )
    app.chmod(0o755)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(app))
    with Child() as child:
        assert psutil.Process(child.call(os.getpid)).cmdline()[-1] == str(app)
