import pytest

from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings


@pytest.fixture(scope="session")
def enlarger(processor):
    return Enlarger({"cpu": processor, "auto": processor})


@pytest.fixture(scope="session")
def bigger(enlarger):
    def run(frame, damage=0.0, **options):
        settings = Settings(**{"model": "fast", "device": "cpu", **options})
        return enlarger.enlarge(Picture((frame,), damage), settings).frames[0]

    return run
