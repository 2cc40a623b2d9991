"""From the paths that a user gives to the pictures that are meant."""

import os
import stat
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from neural_enlarge.batch.comics import is_comic
from neural_enlarge.batch.ledger.ledger import Ledger
from neural_enlarge.batch.paths import RealPaths, is_inside
from neural_enlarge.batch.source import Source
from neural_enlarge.errors import PictureError, SettingsError
from neural_enlarge.pictures.file_types import PICTURE_EXTENSIONS, START_BYTES

# Folders that systems fill with thumbnails and deleted files, without marking them as hidden.
_SYSTEM_FOLDERS = {"@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
_UNFINISHED_DOWNLOADS = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".download")
# Folders that macOS shows as one file. Their pictures are a program's own.
_PACKAGES = tuple(
    f".{extension}"
    for extension in """app appex bundle framework plugin kext photoslibrary photolibrary
    migratedphotolibrary aplibrary fcpbundle imovielibrary theater tvlibrary musiclibrary lrdata
    lrlibrary cocatalog rtfd band logicx scriv xcodeproj xcassets sparsebundle pxd""".split()  # noqa: SIM905
)
# What people may expect to be enlarged, and so is named when it is passed over.
_KINDS = {
    f".{extension}": kind
    for kind, extensions in {
        "video": "3gp avi braw flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv r3d vob webm wmv",
        "archive": "7z bz2 cba cbt dmg epub gz iso rar tar tgz xz zip zipx zst",
    }.items()
    for extension in extensions.split()
}
_REFUSALS = {
    "video": "it is a video, and only pictures are enlarged",
    "archive": "it is an archive; unpack it first, or name a ZIP file of pages .cbz",
    None: "it is not a picture",
}


def scan(
    paths: Iterable[str | os.PathLike[str]],
    output: Path | None = None,
    nested: bool = False,
    on_passed_over: Callable[[str], object] = lambda message: None,
) -> Iterator[Source]:
    """The pictures in these files and folders, each once, in a repeatable order.

    Left out are hidden files, files that are no pictures, the `output` folder, and our own results
    of what is given. A path that is missing or unreadable is kept, to fail by name in the batch.
    Pass `nested` when other folders are queued already. `on_passed_over` hears of each file that
    is left out though it was given by name, and of each folder's videos, archives and packages.
    """
    real = RealPaths()
    given = [(path, os.path.isdir(path)) for path in map(Path, paths)]
    folders = {real.folder(path) for path, is_folder in given if is_folder}
    files = {real.file(path) for path, is_folder in given if not is_folder}
    nested = nested or len(folders) > 1
    left_out = {real.folder(output)} if output else set()
    seen: set[str] = set()
    kinds: Counter[str] = Counter()

    with closing(Ledger()) as ledger:
        has_results_under = cache(ledger.has_results_under)  # spares a query for each file

        def is_new_picture(path: Path, is_named: bool = False) -> bool:
            if (key := real.file(path)) in seen:
                return False
            seen.add(key)
            result = has_results_under(os.path.dirname(key)) and ledger.result_at(key)
            if result and (
                result.source in files or any(is_inside(result.source, root) for root in folders)
            ):
                reason = "it is an earlier result; to enlarge it again, give it by itself"
            elif path.name.startswith("._") or not _may_be_picture(path):
                reason = _REFUSALS[kind := _kind_of(path)]
                kinds.update([kind] if kind and not is_named else [])
            else:
                return True
            if is_named:
                on_passed_over(f"{path}: passed over, {reason}")
            return False

        for path, is_folder in given:
            if is_folder:
                found = filter(is_new_picture, _walk(path, left_out, kinds))
                yield from (Source(file, path, nested) for file in found)
                if counts := [f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in kinds.items()]:
                    on_passed_over(f"{path}: passed over {' and '.join(counts)}")
                    kinds.clear()
            elif is_new_picture(path, is_named=True):
                yield Source(path)


def folders_to_watch(paths: Iterable[Path]) -> list[Path]:
    if folders := [path for path in paths if os.path.isdir(path)]:
        return folders
    raise SettingsError("watch needs a folder that exists")


def _walk(root: Path, left_out: set[str], passed_over: Counter[str]) -> Iterator[Path]:
    """Each folder once. Linked ones come last, so that a picture is found under its own name."""
    real_root = os.path.realpath(root)
    visited = left_out - {real_root}
    folders = deque([(root, real_root)])
    while folders:
        folder, real_folder = folders.pop()
        if real_folder in visited:
            continue
        visited.add(real_folder)
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not _is_hidden(entry)]
        except OSError:
            yield folder
            continue
        subfolders = []
        for entry in sorted(entries, key=lambda entry: (entry.name.casefold(), entry.name)):
            path = folder / entry.name
            if not (os.path.isdir(path) if entry.is_symlink() else entry.is_dir()):
                if not entry.name.lower().endswith(_UNFINISHED_DOWNLOADS):
                    yield path
            elif entry.name.lower().endswith(_PACKAGES):
                passed_over["macOS package"] += 1
            elif not is_inside(real_root, target := os.path.realpath(path)):
                if entry.is_symlink():
                    folders.appendleft((path, target))
                else:
                    subfolders.append((path, target))
        folders.extend(reversed(subfolders))


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
        return True
    if os.name != "nt":
        return False
    attributes = getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0)
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _kind_of(path: Path) -> str | None:
    if path.name.startswith("._"):
        return None
    if kind := _KINDS.get(path.suffix.lower()):
        return kind
    from neural_enlarge.pictures.header import video_or_archive

    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return video_or_archive(file.read(START_BYTES))
    return None


def _may_be_picture(path: Path) -> bool:
    """A picture's extension is trusted for now, which keeps the scan quick. Others are opened."""
    if path.suffix.lower() in PICTURE_EXTENSIONS or is_comic(path):
        return True
    from neural_enlarge.pictures.header import read_header

    try:
        mode = path.stat().st_mode
        return stat.S_ISDIR(mode) or (stat.S_ISREG(mode) and read_header(path) is not None)
    except OSError:
        return not os.path.islink(path)
    except PictureError:
        return True
