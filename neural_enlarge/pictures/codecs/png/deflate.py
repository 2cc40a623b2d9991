"""Deflate streams (RFC 1951) from ISA-L, made in pieces that can be joined.

In a filtered photo, a repeat from far back costs more bits than its bytes would, so coding runs
alone is both smaller and quicker. ISA-L does that only for a whole stream, so such a piece is
reopened afterwards.
"""

from collections.abc import Iterable, Iterator

from isal import igzip_lib, isal_zlib

_LEVEL = 2
_RUN_WINDOW_BITS = 2
_LAST_DYNAMIC_BLOCK = 0b101
_LONGEST_HEADER = 300
_END_OF_BLOCK = 256
_LENGTH_CODE_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
_REPEATS = {16: (2, 3), 17: (3, 3), 18: (7, 11)}  # extra bits, and the least count
_REVERSED = [int(f"{bits:07b}"[::-1], 2) for bits in range(128)]
_EMPTY_STORED_BLOCK = b"\x00\x00\xff\xff"
ENDING = b"\x01" + _EMPTY_STORED_BLOCK


def deflated(data: bytes | memoryview, runs_only: bool) -> bytes:
    """A whole stream."""
    window = _RUN_WINDOW_BITS if runs_only else igzip_lib.MAX_HIST_BITS
    return igzip_lib.compress(
        data, _LEVEL, mem_level=igzip_lib.MEM_LEVEL_EXTRA_LARGE, hist_bits=window
    )


def deflated_part(pieces: Iterable[memoryview], runs_only: bool) -> Iterator[bytes]:
    """Blocks that end on a whole byte. More may follow them, and last of all `ENDING`."""
    if runs_only:
        for piece in pieces:
            yield _reopened(deflated(piece, True)) or b"".join(deflated_part([piece], False))
        return
    compressor = isal_zlib.compressobj(_LEVEL, wbits=-isal_zlib.MAX_WBITS)
    yield from map(compressor.compress, pieces)
    yield compressor.flush(isal_zlib.Z_SYNC_FLUSH)


def _reopened(stream: bytes) -> bytes | None:
    """The stream without its end, or None if that cannot be found without inflating it all."""
    if stream[0] & 0b111 != _LAST_DYNAMIC_BLOCK:
        return None
    if not (code := _end_code(_code_lengths(stream))):
        return None
    # Zeros fill the last byte, so the last one bit is that of the block's end code.
    tail = stream[-3:]
    end = int.from_bytes(tail, "little").bit_length() + (code & -code).bit_length() - 1
    # Three more zeros begin a stored block, which goes on at a whole byte.
    filling = bytes(end + 3 > 8 * len(tail))
    return b"".join((bytes([stream[0] - 1]), memoryview(stream)[1:], filling, _EMPTY_STORED_BLOCK))


def _code_lengths(block: bytes) -> bytearray:
    """Those of the literals, the end code and the lengths, from a dynamic block's header."""
    bits = int.from_bytes(block[:_LONGEST_HEADER], "little")
    count, given = 257 + (bits >> 3 & 31), 4 + (bits >> 13 & 15)
    sizes = {
        symbol: bits >> 17 + 3 * at & 7 for at, symbol in enumerate(_LENGTH_CODE_ORDER[:given])
    }
    bits >>= 17 + 3 * given

    # In order of size, each code takes its share of all the patterns of seven bits.
    table: list[tuple[int, int]] = []
    for size, symbol in sorted((size, symbol) for symbol, size in sizes.items() if size):
        table += [(size, symbol)] * (128 >> size)

    lengths = bytearray()
    while len(lengths) < count:
        size, symbol = table[_REVERSED[bits & 127]]
        bits >>= size
        if symbol in _REPEATS:
            extra, least = _REPEATS[symbol]
            lengths += (lengths[-1:] if symbol == 16 else b"\0") * (least + bits % (1 << extra))
            bits >>= extra
        else:
            lengths.append(symbol)
    return lengths[:count]


def _end_code(lengths: bytearray) -> int:
    """Codes are numbered by length, and then by symbol."""
    size = lengths[_END_OF_BLOCK]
    shorter = sum(lengths.count(length) << size - length for length in range(1, size))
    return shorter + lengths[:_END_OF_BLOCK].count(size)
