"""Small real pictures and batches for the tests."""

import os
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from neural_enlarge.batch.planning.sources import scan
from neural_enlarge.batch.run import Batch
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.settings import Settings

ENLARGER = Enlarger()


def picture(path, size=(12, 8), format=None, seed=""):
    """Write a picture whose pixels depend on its path."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(zlib.crc32(os.fsencode(f"{path}{seed}")))
    coarse = Image.fromarray(random.integers(0, 256, (4, 4, 3), np.uint8))
    coarse.resize(size, Image.Resampling.BILINEAR).save(path, format)
    return path


def batch(*paths, settings=None, **arguments):
    settings = Settings(**{"model": "fast", "device": "cpu", **(settings or {})})
    return Batch(scan(paths, settings.output), settings, enlarger=ENLARGER, **arguments)


def run(*paths, **settings):
    """The results of a whole batch, in the order of their sources' names."""
    return sorted(batch(*paths, settings=settings), key=lambda result: result.source)


def statuses(results):
    return [result.status for result in results]


def files(folder="."):
    """Every file under a folder, hidden ones included."""
    found = (path for path in Path(folder).rglob("*") if not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in found)


def size_of(path):
    with Image.open(path) as image:
        image.load()
        return image.size
