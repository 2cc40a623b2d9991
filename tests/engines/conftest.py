import pytest

from neural_enlarge.engines import loading
from neural_enlarge.engines.loaded_model import LoadedModel
from tests.engines import fake_drivers


@pytest.fixture
def install(monkeypatch):
    """Installs stand-in drivers, and leaves none of their devices to later tests."""
    yield lambda *cards, **more: fake_drivers.install(monkeypatch, *cards, **more)
    loading.close_all()


@pytest.fixture
def timings(monkeypatch):
    """Stands in for the clock: seconds a pixel by device, and the devices that were timed."""

    class Timings(dict):
        timed = []  # noqa: RUF012

    def seconds_per_pixel(loaded):
        table.timed.append(loaded.device.id)
        return table.get(loaded.device.id, 1.0)

    table = Timings(cpu=2.0)
    monkeypatch.setattr(LoadedModel, "seconds_per_pixel", seconds_per_pixel)
    return table
