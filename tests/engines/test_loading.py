"""Which device a model is loaded on, and what is remembered of devices."""

import json
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from neural_enlarge.cli.main import main
from neural_enlarge.engines import backends, loading
from neural_enlarge.engines.devices import discovery, drivers
from neural_enlarge.engines.listing import list_devices, tensorflow_device
from neural_enlarge.engines.loading import everyday_spec, load
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.library.library import load_model
from tests.engines.fake_drivers import misdeeds, start_afresh
from tests.engines.vulkan_device import vulkan_id


@pytest.fixture(autouse=True)
def without_tensorflow(monkeypatch, timings):
    """These tests are about the choice, and the CUDA cards in them do not exist."""

    def backend_for(spec, device):
        def on_card(spec, device, precision):
            loaded = backends.reference_model(spec)
            loaded.device = device
            return loaded

        card = SimpleNamespace(name="card", load=on_card, quickest_precision=lambda: "float32")
        return card if device.kind == "cuda" else backends.backend_for(spec, device)

    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "ncnn")
    monkeypatch.setattr(loading, "backend_for", backend_for)


def picked():
    return load(everyday_spec()).device.id


def problems():
    return {device.id: device.problem for device in list_devices()}


@pytest.mark.parametrize(
    "cuda, vulkan, seconds, expected",
    [
        (["works"], ["works"], {"cuda:0": 0.5}, "cuda:0"),
        (["works"], ["works"], {"vulkan:0": 0.5}, "vulkan:0"),
        (["crashes", "works"], [], {}, "cuda:1"),
        ("crashes", "crashes", {}, "cpu"),
        ([], ["works"], {"vulkan:0": 3.0}, "cpu"),
        ([], ["crashes", "works"], {}, "vulkan:1"),
        ([], ["fails at Winograd"], {}, "cpu"),
        ([], ["emulated"], {}, "cpu"),
    ],
)
def test_auto_picks_the_quickest_that_works_quietly(
    install, timings, capfd, cuda, vulkan, seconds, expected
):
    install(vulkan, cuda)
    timings.update(seconds)
    before = set(psutil.Process().children())
    assert picked() == list_devices()[0].id == expected
    assert len(set(psutil.Process().children()) - before) == expected.startswith("vulkan")
    assert capfd.readouterr() == ("", "")


def test_timings_are_kept_for_each_driver_and_class_of_model(install, timings):
    install(["works"])
    assert (picked(), timings.timed) == ("vulkan:0", ["vulkan:0", "cpu"])
    timings["cpu"] = 0.1
    start_afresh()
    assert (picked(), len(timings.timed)) == ("vulkan:0", 2)
    assert load(load_model("fast").specs[2]).device.id == "cpu"
    install(["works"], version=2)
    assert picked() == "cpu"


@pytest.mark.parametrize(
    "vulkan, cuda", [("hangs", []), (["hangs"], []), (["crashes"], []), ([], ["crashes"])]
)
def test_a_failing_driver_is_left_alone_until_it_changes(install, monkeypatch, vulkan, cuda):
    install(vulkan, cuda)
    hangs = "hangs" in vulkan
    monkeypatch.setattr(discovery, "DRIVER_SECONDS", 3 if hangs else 30)
    before = set(psutil.Process().children())
    assert picked() == "cpu"
    start_afresh()
    _, problem = problems().values()
    assert ("no answer in 3 s" if hangs else "crashed") in problem and "--benchmark" in problem
    assert (picked(), misdeeds()) == ("cpu", 1)
    assert set(psutil.Process().children()) <= before
    monkeypatch.setattr(discovery, "DRIVER_SECONDS", 30)
    install(["works"], version=2)
    assert picked() == "vulkan:0"


@pytest.mark.parametrize("vulkan", ["crashes", ["prints vkQueueSubmit failed -4"]])
def test_a_named_device_that_fails_is_tried_once_in_a_process(install, vulkan):
    install(vulkan)
    for scale in 2, 3, 2:
        with pytest.raises(DeviceError, match="cannot be used"):
            load(load_model("fast").specs[scale], "vulkan:0")
    assert misdeeds() == 1


def test_naming_a_device_tries_it_again(install):
    install("crashes")
    assert picked() == "cpu"
    install(["works"])
    assert picked() == "cpu"
    assert load(everyday_spec(), "vulkan:0").device.id == "vulkan:0"
    start_afresh()
    assert picked() == "vulkan:0"


@pytest.mark.parametrize("contents", ["{", "[]", '{"installed": 1}'])
def test_a_damaged_record_is_measured_again(install, private_data_folder, contents):
    (private_data_folder / "devices.json").write_text(contents)
    install(cuda=["works"])
    assert picked() == "cuda:0"


def test_only_a_card_without_the_cuda_libraries_is_told_to_install_them(install):
    install(["works"], ["works"], cudnn=False)
    found = problems()
    assert list(found) == ["vulkan:0", "cpu", "cuda:0"]
    assert ".[cuda]" in found["cuda:0"]
    install(cuda=["too new"])
    assert "too new for this TensorFlow" in problems()["cuda:0"]
    assert ".[cuda]" not in problems()["cuda:0"]


def test_a_card_that_tensorflow_cannot_see_fails_the_real_test(install, monkeypatch):
    real_test = loading.run_cuda_test
    install(cuda=["phantom"])
    monkeypatch.setattr(loading, "run_cuda_test", real_test)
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
def test_a_named_device_that_does_not_work_is_an_error(install, name, cause):
    install(["crashes", "gives black"], ["crashes"])
    with pytest.raises(DeviceError, match=cause) as raised:
        load(everyday_spec(), name)
    assert name in str(raised.value)


def test_the_layer_table_gets_a_device_that_tensorflow_has(install):
    install(["works"], ["crashes", "works", "works"])
    chosen = [tensorflow_device(name).id for name in ("vulkan:0", "cuda:2", "cpu")]
    assert chosen == ["cuda:1", "cuda:2", "cpu"]


def test_without_a_gpu_auto_starts_no_process_and_times_nothing(monkeypatch, timings):
    monkeypatch.setattr(drivers, "may_have_gpu", lambda: False)
    monkeypatch.setattr(drivers, "may_have_cuda", lambda: False)
    monkeypatch.setattr(discovery, "Child", lambda: pytest.fail("a driver was asked"))
    start_afresh()
    assert (picked(), timings.timed) == ("cpu", [])


def test_a_script_without_a_main_guard_runs_once_quietly_and_without_tensorflow(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "print('started')\n"
        "from neural_enlarge.engines.loading import everyday_spec, load\n"
        f"loaded = load(everyday_spec(), {vulkan_id()!r})\n"
        "print(loaded.device.id, 'tensorflow' in sys.modules)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (f"started\n{vulkan_id()} False\n", "")


def test_the_command_lists_devices_with_reasons(install, capsys):
    install(["emulated"])
    assert main(["devices", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [(row["id"], row["software"]) for row in listed] == [("cpu", False), ("vulkan:0", True)]
    assert main(["devices"]) == 0
    text = capsys.readouterr().out
    assert listed[0]["name"] in text
    assert listed[1]["problem"] in text
    assert "No GPU was found" in text
