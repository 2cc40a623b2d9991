"""A result is never readable by more people than its source. On Windows this changes nothing."""

import os
from contextlib import suppress
from typing import NamedTuple

from neural_enlarge.batch.paths import is_inside
from neural_enlarge.batch.source import Source


class Access(NamedTuple):
    """Who may read a source, and so its result."""

    mode: int  # the source's
    everyone: bool
    group: int | None  # where not everyone may: the group whose members may
    folder_modes: tuple[int, ...]  # for the result's folder and those above it, if they are new

    def limit(self, mode: int, group: int) -> int:
        return mode & (0o777 if self.everyone else 0o770 if group == self.group else 0o700)


class Permissions:
    """Looks at each pair of folders once."""

    def __init__(self) -> None:
        self._barriers: dict[tuple[str, str], list[os.stat_result]] = {}
        self._modes: dict[object, tuple[int, ...]] = {}

    def access(self, source: Source, real: str, status: os.stat_result, output: str) -> Access:
        """`real` is the source's real path, and `output` its result's real folder."""
        key = os.path.dirname(real), source.root
        if key not in self._modes:
            depth = len(source.path.relative_to(source.root).parts) if source.root else 0
            self._modes[key] = tuple(each.stat().st_mode for each in source.path.parents[:depth])
        folder = os.path.dirname(os.path.realpath(real)) if os.path.islink(real) else key[0]
        if (barriers := self._barriers.get((folder, output))) is None:
            # A folder that holds the result too guards both alike.
            apart = (os.stat(path) for path in _upwards(folder) if not is_inside(output, path))
            barriers = [each for each in apart if each.st_mode & 0o011 != 0o011]
            self._barriers[folder, output] = barriers
        if source.pasted:  # it lies in the private data folder
            barriers = []
        everyone = not barriers and status.st_mode & 0o044 == 0o044
        groups = {each.st_gid if each.st_mode & 0o010 else None for each in barriers}
        if status.st_mode & 0o044 != 0o044:
            groups.add(status.st_gid if status.st_mode & 0o040 and not _has_acl(real) else None)
        group = groups.pop() if len(groups) == 1 else None
        return Access(status.st_mode, everyone, group, self._modes[key])


def create(path: str, access: Access) -> None:
    """Make an empty file, and any missing folders above it."""
    flags = os.O_CREAT | os.O_TRUNC | os.O_WRONLY
    mode = 0o600 | access.mode & 0o066
    try:
        os.close(os.open(path, flags, mode if access.everyone else 0o600))
    except FileNotFoundError:
        _make_folder(os.path.dirname(path), access.folder_modes)
        os.close(os.open(path, flags, mode if access.everyone else 0o600))
    if access.group is not None:
        grant(path, mode, access.group, access)


def grant(path: str, mode: int, group: int, access: Access) -> None:
    """Give a file this mode and group, as far as `access` and the disk allow."""
    with suppress(OSError):
        if os.stat(path).st_gid != group:
            os.chown(path, -1, group)
    with suppress(OSError):
        if (actual := os.stat(path).st_gid) != group:
            mode &= 0o707 | mode << 3  # another group gets only what everyone gets
        # With a list from its folder, the group's bits would let in everyone on the list.
        os.chmod(path, access.limit(mode, -1 if _has_acl(path) else actual))


def _make_folder(path: str, modes: tuple[int, ...]) -> None:
    if not os.path.lexists(parent := os.path.dirname(path)) and parent != path:
        _make_folder(parent, modes[1:])
    with suppress(FileExistsError):
        os.mkdir(path, 0o700 | modes[0] & 0o077 if modes else 0o777)


def _upwards(folder: str) -> list[str]:
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *_upwards(parent)]


def _has_acl(path: str) -> bool:
    """Then the group's bits are only the list's mask, and the group itself may have no access."""
    with suppress(OSError, AttributeError):
        return "system.posix_acl_access" in os.listxattr(path)
    return False
