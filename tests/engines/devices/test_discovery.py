import json
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from neural_enlarge.cli.main import main
from neural_enlarge.engines.devices import discovery as devices
from neural_enlarge.engines.devices import drivers as probe_drivers
from neural_enlarge.engines.devices.discovery import list_devices, open_engine, tensorflow_device
from neural_enlarge.errors import DeviceError
from tests.engines.fake_drivers import install
from tests.engines.vulkan_device import vulkan_id


@pytest.fixture(autouse=True)
def without_tensorflow(monkeypatch):
    """These tests are about the choice, and most of the cards in them do not exist."""
    monkeypatch.setattr(devices, "_open_tensorflow", lambda d, *_: SimpleNamespace(device=d))


def problems():
    return {device.id: device.problem for device in list_devices()}


@pytest.mark.parametrize(
    "cuda, vulkan, expected",
    [
        (["works"], [("works", "discrete")], "cuda:0"),
        (["crashes", "works"], [], "cuda:1"),
        (["crashes"], [("works", "discrete")], "vulkan:0"),
        ("crashes", "crashes", "cpu"),
        ([], [("works", "integrated"), ("works", "discrete")], "vulkan:1"),
        ([], [("crashes", "discrete"), ("works", "integrated")], "vulkan:1"),
        ([], [("gives black", "discrete")], "cpu"),
        ([], [("works", "software")], "cpu"),
    ],
)
def test_auto_picks_the_best_that_works_quietly(monkeypatch, capfd, cuda, vulkan, expected):
    install(monkeypatch, vulkan, cuda)
    assert open_engine("auto").device.id == expected
    assert list_devices()[0].id == expected
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("vulkan", ["hangs", [("hangs", "discrete")]])
def test_a_driver_that_hangs_is_killed_and_explained(monkeypatch, vulkan):
    install(monkeypatch, vulkan)
    monkeypatch.setattr(devices, "DRIVER_SECONDS", 1)
    before = set(psutil.Process().children())
    found = problems()
    assert next(iter(found)) == "cpu"
    assert "no answer in 1 s" in found["vulkan:0"]
    assert set(psutil.Process().children()) <= before


def test_missing_cuda_libraries_are_named_and_vulkan_takes_over(monkeypatch):
    install(monkeypatch, [("works", "discrete")], ["works"], cudnn=False)
    found = problems()
    assert list(found) == ["vulkan:0", "cpu", "cuda:0"]
    assert ".[cuda]" in found["cuda:0"]


def test_a_card_that_tensorflow_cannot_see_fails_the_real_proof(monkeypatch):
    real_proof = devices.probe.prove_cuda
    install(monkeypatch, cuda=["phantom"])
    monkeypatch.setattr(devices.probe, "prove_cuda", real_proof)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert "TensorFlow does not see" in problems()["cuda:0"]


@pytest.mark.parametrize(
    "name, cause",
    [
        ("vulkan:0", "crashed"),
        ("vulkan:1", "wrongly"),
        ("vulkan:2", "no device"),
        ("cuda:0", "crashed"),
        ("cuda:1", "no device"),
    ],
)
def test_a_named_device_that_does_not_work_is_an_error(monkeypatch, name, cause):
    install(monkeypatch, [("crashes", "discrete"), ("gives black", "discrete")], ["crashes"])
    with pytest.raises(DeviceError, match=cause) as raised:
        open_engine(name)
    assert name in str(raised.value)


def test_the_layer_table_gets_the_best_device_that_tensorflow_has(monkeypatch):
    install(monkeypatch, [("works", "discrete")], ["crashes", "works", "works"])
    chosen = [tensorflow_device(name).id for name in ("vulkan:0", "cuda:2", "cpu")]
    assert chosen == ["cuda:1", "cuda:2", "cpu"]


def test_without_a_gpu_auto_starts_no_process(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(probe_drivers, "_has_device_file", lambda patterns: False)
    monkeypatch.setattr(probe_drivers, "processor_name", lambda: "any")
    monkeypatch.setattr(devices, "Child", lambda: pytest.fail("a driver was asked"))
    assert open_engine("auto").device.id == "cpu"


def test_a_script_without_a_main_guard_runs_once_quietly_and_without_tensorflow(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "print('started')\n"
        "from neural_enlarge.engines.devices.discovery import open_engine\n"
        f"engine = open_engine({vulkan_id()!r})\n"
        "print(engine.device.id, 'tensorflow' in sys.modules)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (f"started\n{vulkan_id()} False\n", "")


def test_the_command_lists_devices_with_reasons(monkeypatch, capsys):
    install(monkeypatch, [("emulator", "software")])
    assert main(["devices", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [(row["id"], row["software"]) for row in listed] == [("cpu", False), ("vulkan:0", True)]
    assert main(["devices"]) == 0
    text = capsys.readouterr().out
    assert listed[0]["name"] in text
    assert listed[1]["problem"] in text
    assert "No GPU was found" in text
