import re
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from neural_enlarge.batch.events import Notice, Progress
from tests.batch.helpers import batch, files, picture, run


def claiming(path, width, height):
    """A PNG whose header gives this size, and whose pixels could never be decoded."""
    data = picture(path).read_bytes()
    chunk = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    Path(path).write_bytes(data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:])
    return path


@pytest.mark.parametrize(
    ("size", "options", "cause"),
    [
        ((9000, 10), {"format": "webp"}, "16,383.*PNG"),
        ((40000, 10), {"format": "jpeg"}, "65,500.*PNG"),
        ((9000, 9000), {"scale": 4}, "1,296 megapixels.*limit is 1,073"),
        ((5000, 5000), {"scale": 4}, r"needs about 1\.[39] GB of memory, and 1\.0 GB is free"),
    ],
)
def test_too_large_is_refused_from_the_header(monkeypatch, size, options, cause):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    [result] = run(claiming("a.png", *size), **options)
    assert result.status == "failed"
    assert re.search(cause, result.reason)
    assert files() == ["a.png"]


def test_a_disk_too_small_is_told_first(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=2000))
    events = []
    list(batch(picture("a.png", (100, 100)), on_event=events.append))
    first = next(event for event in events if not isinstance(event, Progress))
    assert isinstance(first, Notice)
    assert "only 2 kB free" in first.message


def test_skipping_and_refusing_do_not_load_tensorflow():
    run(picture("in/a.png").parent)
    claiming("in/b.png", 30000, 30000)
    code = """
import sys
from neural_enlarge import enlarge_files
print(*(result.status for result in enlarge_files("in", model="fast")), "tensorflow" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["skipped", "failed", "False"]
