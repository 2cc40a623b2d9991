"""How much more memory this process can get."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
# By controller, for cgroup versions 2 and 1: the limit, the use, and the cache that can be dropped.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ("inactive_file", "active_file")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_inactive_file", "total_active_file"),
    ),
}


def free_memory() -> int:
    import psutil

    memory = psutil.virtual_memory()
    if sys.platform == "darwin":  # it compresses or swaps all but wired pages on demand
        return max(
            memory.available, memory.total - memory.wired - psutil.Process().memory_info().rss
        )
    return min([memory.available, *_room_in_cgroups()])


def _room_in_cgroups() -> Iterator[int]:
    """A container's or a service's limit may be set on any group above the process's own."""
    lines = OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []
    for _, controller, path in (line.split(":", 2) for line in lines):
        if controller in _CGROUP_FILES:
            limit, use, cache = _CGROUP_FILES[controller]
            own = Path(path.lstrip("/"))
            for group in (CGROUPS / controller / each for each in (own, *own.parents)):
                with suppress(OSError, ValueError):  # not mounted here, or "max"
                    room = int((group / limit).read_text()) - int((group / use).read_text())
                    with suppress(OSError):
                        counts = map(str.split, (group / "memory.stat").read_text().splitlines())
                        room += sum(int(count) for name, count in counts if name in cache)
                    yield max(room, 0)
