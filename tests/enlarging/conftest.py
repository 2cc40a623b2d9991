import pytest

from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings


@pytest.fixture(params=["tensorflow", "ncnn", "litert"])
def on_each_backend(request, monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", request.param)


@pytest.fixture(scope="session")
def enlarger():
    return Enlarger()


@pytest.fixture(scope="session")
def bigger(enlarger):
    def run(frame, **options):
        settings = Settings(**{"model": "fast", "device": "cpu", "denoise": 0, **options})
        return enlarger.enlarge(Picture((frame,)), settings).frames[0]

    return run
