"""A comic book archive: a ZIP file of pages. Its entries are never unpacked to the disk."""

import io
import math
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, BinaryIO

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.file_types import PICTURE_EXTENSIONS

if TYPE_CHECKING:
    from neural_enlarge.pictures.picture import Header, Picture

MAX_ENTRIES = 10_000
MAX_ENTRY_BYTES = 256 * 10**6
MAX_BYTES = 4 * 10**9
_MAX_LISTING_BYTES = 4 * 10**6
_OTHER_ARCHIVES = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip"}


def is_comic(path: str | Path) -> bool:
    """By its name. Many a `.cbr` is a ZIP file too."""
    return os.fspath(path).lower().endswith((".cbz", ".cbr", ".cb7"))


@contextmanager
def open_comic(path: str | Path) -> Iterator[zipfile.ZipFile]:
    """Raises PictureError for an archive that is damaged or past the limits."""
    with open(path, "rb") as file:
        if kind := _OTHER_ARCHIVES.get(file.read(4)):
            raise PictureError(f"it is a {kind} archive, which cannot be read; repack it as a .cbz")
        with _archive_errors():
            _check_listing(file)
            archive = zipfile.ZipFile(file)
        _check_entries(archive.infolist())
        yield archive


def page_headers(archive: zipfile.ZipFile) -> Iterator[tuple[int, Header]]:
    """Each page's place among the entries, and its header."""
    for index, entry in _pages(archive):
        yield index, _header(archive, entry)


def read_page(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, header: Header) -> Picture:
    from neural_enlarge.pictures.reading import read_picture_from

    with about(entry):
        return read_picture_from(io.BytesIO(archive.read(entry)), header)


def cover_header(path: str | Path) -> Header:
    with open_comic(path) as archive:
        return _header(archive, _in_reading_order(archive)[0])


def cover(path: str | Path) -> Picture:
    """The page that a reader shows first."""
    return page_at(path, 0)


def page_at(path: str | Path, index: int) -> Picture:
    with open_comic(path) as archive:
        entry = _in_reading_order(archive)[index]
        return read_page(archive, entry, _header(archive, entry))


def page_count(path: str | Path) -> int:
    with open_comic(path) as archive:
        return len(_pages(archive))


def verify(path: str | Path) -> None:
    """Raise PictureError unless every entry is whole."""
    with open_comic(path) as archive, _archive_errors():
        if name := archive.testzip():
            raise PictureError(f"{name} is damaged")


def bytes_beside(archive: zipfile.ZipFile, pages: Container[int | None]) -> int:
    """The most that a new archive needs for all but these pages' own data."""
    total = 100.0 + len(archive.comment)
    for index, entry in enumerate(archive.infolist()):
        total += 140 + 2 * (len(entry.filename.encode()) + len(entry.extra)) + len(entry.comment)
        if index not in pages:
            total += min(entry.file_size * 1.001, entry.compress_size * 1.25)
    return math.ceil(total)


class NewEntry(zipfile.ZipInfo):
    """For the new archive: all that describes an old entry, but for its data's size and place."""

    def __init__(self, old: zipfile.ZipInfo, name: str) -> None:
        super().__init__(name, old.date_time)
        self.comment, self.extra, self.compress_type = old.comment, old.extra, old.compress_type
        self.create_system, self.external_attr = old.create_system, old.external_attr
        self._utf8_flag = old.flag_bits & 0x800
        self._name_bytes = name.encode("utf-8" if self._utf8_flag else "cp437")

    def _encodeFilenameFlags(self) -> tuple[bytes, int]:
        """`zipfile` would garble a name in an undeclared encoding, such as Shift JIS."""
        return self._name_bytes, self.flag_bits & ~0x800 | self._utf8_flag


@contextmanager
def about(entry: zipfile.ZipInfo, remark: str = "") -> Iterator[None]:
    """Names the entry in any error about it."""
    try:
        with _archive_errors():
            yield
    except PictureError as error:
        raise PictureError(f"{entry.filename}{remark}: {error}") from error


@contextmanager
def _archive_errors() -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile, zlib.error, struct.error, EOFError, UnicodeError, NotImplementedError,
    ) as error:  # fmt: skip
        raise PictureError(f"the archive is damaged: {error or 'it ends early'}") from error


def _pages(archive: zipfile.ZipFile) -> list[tuple[int, zipfile.ZipInfo]]:
    pages = [
        (index, entry)
        for index, entry in enumerate(archive.infolist())
        if os.path.splitext(entry.filename)[1].lower() in PICTURE_EXTENSIONS
        and not re.search(r"(^|/)(\._|__MACOSX/)", entry.filename)
    ]
    if not pages:
        raise PictureError("the archive has no pages")
    return pages


def _in_reading_order(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    def padded_name(entry: zipfile.ZipInfo) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(12), entry.filename.casefold())

    return sorted((entry for _, entry in _pages(archive)), key=padded_name)


def _header(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Header:
    from neural_enlarge.pictures.header import read_header_from

    with about(entry), archive.open(entry) as file:
        header = read_header_from(
            io.BufferedReader(_Seekable(file, entry.file_size)), os.path.splitext(entry.filename)[1]
        )
        if header is None:
            raise PictureError("it is not a picture")
    return header


class _Seekable(io.RawIOBase):
    """An entry unpacks all that it seeks past, so this seeks only when it reads."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size, self._at = file, size, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._at)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def _check_listing(file: BinaryIO) -> None:
    """`zipfile` parses the whole list of entries at once, so first see how long that is."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - 2**16 - 128))
    tail = file.read()
    if (end := tail.rfind(b"PK\5\6")) < 0:
        raise zipfile.BadZipFile("it is cut off, or not a ZIP file")
    is_zip64 = tail[end - 20 :].startswith(b"PK\6\7")
    count, size = struct.unpack_from(
        *(("<QQ", tail, end - 44) if is_zip64 else ("<HI", tail, end + 10))
    )
    if count > MAX_ENTRIES or size > _MAX_LISTING_BYTES:
        raise PictureError(f"the archive has too many entries; the limit is {MAX_ENTRIES:,}")


def _check_entries(entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > MAX_ENTRIES:
        raise PictureError(f"the archive has too many entries; the limit is {MAX_ENTRIES:,}")
    if sum(entry.file_size for entry in entries) > MAX_BYTES:
        raise PictureError(f"the archive unpacks to more than the limit of {MAX_BYTES // 10**9} GB")
    for entry in entries:
        with about(entry):
            if entry.file_size > MAX_ENTRY_BYTES:
                raise PictureError(f"it is larger than the limit of {MAX_ENTRY_BYTES // 10**6} MB")
            if entry.flag_bits & 1:
                raise PictureError("it is encrypted, and cannot be read")
            # `zipfile` unpacks the other kinds without any bound on their memory.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise PictureError("its kind of compression cannot be read; repack the archive")
