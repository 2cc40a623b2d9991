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
from neural_enlarge.batch.planning import memory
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
        ((5000, 5000), {"scale": 4}, r"needs about 1\.3 GB of memory, and 1\.0 GB is free"),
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


@pytest.mark.parametrize(
    ("listing", "contents"),
    [
        ("0::/", {"memory.max": 900, "memory.current": 500, "memory.stat": "inactive_file 100"}),
        ("0::/a/b", {"a/memory.max": 600, "a/memory.current": 100, "a/b/memory.max": "max"}),
        (
            "5:cpu:/docker/1\n4:memory:/docker/1",
            {"memory/memory.limit_in_bytes": 700, "memory/memory.usage_in_bytes": 200},
        ),
    ],
)
def test_a_containers_memory_limit_is_seen(monkeypatch, listing, contents):
    for name, text in {"own": listing, **contents}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(memory, "CGROUPS", Path())
    monkeypatch.setattr(memory, "OWN_CGROUPS", Path("own"))
    assert memory.free_memory() == 500


def test_on_macos_memory_that_can_be_compressed_counts_as_free(monkeypatch):
    report = SimpleNamespace(total=64 * 10**9, available=10**9, wired=4 * 10**9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: report)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert 50 * 10**9 < memory.free_memory() < 60 * 10**9
