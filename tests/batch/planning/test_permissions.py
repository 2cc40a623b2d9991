import os
import stat
import struct
import sys
from pathlib import Path

import pytest

from neural_enlarge.batch import job
from tests.batch.helpers import picture, run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize(
    ("folder", "file", "expected"),
    [
        (0o755, 0o644, 0o644),
        (0o755, 0o444, 0o644),
        (0o755, 0o777, 0o644),
        (0o755, 0o640, 0o640),
        (0o700, 0o600, 0o600),
        (0o700, 0o644, 0o600),
        (0o750, 0o644, 0o640),
    ],
)
def test_a_result_and_its_folder_are_as_private_as_their_sources(folder, file, expected):
    picture("in/sub/a.png").chmod(file)
    Path("in/sub").chmod(folder)
    [result] = run("in")
    assert (mode("in_2x"), mode("in_2x/sub"), mode(result.output)) == (0o755, folder, expected)
    assert mode(run("in/sub/a.png", output="public")[0].output) == expected


def test_a_link_does_not_open_a_private_folder():
    picture("private/a.png").parent.chmod(0o700)
    Path("a.png").symlink_to("private/a.png")
    assert mode(run("a.png")[0].output) == 0o600


def test_the_unfinished_file_is_private_too(monkeypatch):
    modes, write = [], job.write_picture

    def watched(picture, path, *others):
        modes.append(mode(path))
        return write(picture, path, *others)

    monkeypatch.setattr(job, "write_picture", watched)
    picture("a.png").chmod(0o600)
    run("a.png")
    assert modes == [0o600]


@pytest.mark.parametrize(
    ("source", "result", "expected"),
    [(0o644, 0o600, 0o600), (0o644, 0o664, 0o664), (0o600, 0o644, 0o600)],
)
def test_a_redone_result_keeps_its_permissions_within_its_sources(source, result, expected):
    run(picture("a.png"))[0].output.chmod(result)
    Path("a.png").chmod(source)
    assert mode(run("a.png", overwrite=True)[0].output) == expected


@pytest.mark.parametrize("may_join", [True, False])
def test_a_group_that_cannot_read_the_source_cannot_read_the_result(monkeypatch, may_join):
    def refuse(*arguments):
        raise PermissionError

    picture("a.png").chmod(0o640)
    try:
        os.chown("a.png", -1, other := next(iter(set(os.getgroups()) - {os.getgid()}), 54321))
    except OSError:
        pytest.skip("needs a second group")
    if not may_join:
        monkeypatch.setattr(os, "chown", refuse)
    output = run("a.png")[0].output
    assert (output.stat().st_gid == other, mode(output)) == (may_join, 0o640 if may_join else 0o600)


@pytest.mark.skipif(sys.platform != "linux", reason="sets the list through Linux's attribute")
def test_the_output_folders_access_list_lets_no_more_people_in():
    picture("a.png").chmod(0o640)
    Path("out").mkdir()
    # The owner, one more user, the group, the mask and everyone else.
    entries = [(1, 7, -1), (2, 5, 1234), (4, 5, -1), (16, 5, -1), (32, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    try:
        os.setxattr("out", "system.posix_acl_default", access_list)
    except OSError:
        pytest.skip("this disk has no access lists")
    assert mode(run("a.png", output="out")[0].output) == 0o600
