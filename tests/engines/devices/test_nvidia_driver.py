"""What is made of the NVIDIA driver's answers, from a stand-in for its library."""

from types import SimpleNamespace

import pytest

from neural_enlarge.engines.devices import drivers
from neural_enlarge.errors import DeviceError

CARDS = [("GeForce GTX 1060", 6 << 30), ("NVIDIA H100", 80 << 30)]


def install(monkeypatch, *others, starts=0, tells_memory=0):
    def answer(into, value, status=0):
        getattr(into, "_obj", into).value = value
        return status

    driver = SimpleNamespace(
        cuInit=lambda flags: starts,
        cuDeviceGetCount=lambda count: answer(count, len(CARDS)),
        cuDeviceGet=answer,
        cuDeviceGetName=lambda name, size, card: answer(name, CARDS[card.value][0].encode()),
        cuDeviceTotalMem_v2=lambda size, card: answer(size, CARDS[card.value][1], tells_memory),
    )
    libraries = {"libcuda.so.1": driver} | dict.fromkeys(others, object())
    monkeypatch.setattr(drivers, "_library", libraries.get)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)


@pytest.mark.parametrize("others", [(), ("libcudnn.so.9",)])
def test_each_card_is_listed_with_all_of_its_memory(monkeypatch, others):
    install(monkeypatch, *others)
    assert drivers.find_cuda() == (CARDS, bool(others))


def test_a_driver_without_a_card_is_no_error(monkeypatch):
    install(monkeypatch, starts=100)
    assert drivers.find_cuda() == ([], False)


@pytest.mark.parametrize("failure", ["starts", "tells_memory"])
def test_a_drivers_error_is_told_by_its_number(monkeypatch, failure):
    install(monkeypatch, **{failure: 999})
    with pytest.raises(DeviceError, match="CUDA error 999"):
        drivers.find_cuda()
