"""How often an animated AVIF plays, which Pillow neither reads nor writes.

A track plays once unless its edit list repeats, and then for as long as its duration says.
"""

from neural_enlarge.pictures.codecs.heif.boxes import find


def read(data: bytes) -> int:
    """0 is for ever."""
    view = memoryview(data)
    edits, heads = find(view, b"moov/trak/edts/elst"), find(view, b"moov/trak/tkhd")
    if not (edits and heads):
        return 0
    if not edits[0][3] & 1:
        return 1
    once, in_all = _length_of(edits[0]), int.from_bytes(_duration(heads[0], is_track=True))
    plays = -(-in_all // once) if once else 0
    return plays if plays < 2**16 else 0


def with_plays(data: bytes, plays: int) -> bytearray:
    """An endless animation, made to end."""
    result = bytearray(data)
    view = memoryview(result)
    edits = find(view, b"moov/trak/edts/elst")
    for edit in edits:
        edit[3] = plays > 1
    for path in (b"moov/mvhd", b"moov/trak/tkhd"):
        for head in find(view, path):
            field = _duration(head, is_track=path.endswith(b"tkhd"))
            field[:] = (plays * _length_of(edits[0])).to_bytes(len(field))
    return result


def _length_of(edit: memoryview) -> int:
    return int.from_bytes(edit[8 : 16 if edit[0] else 12])


def _duration(head: memoryview, is_track: bool) -> memoryview:
    size = 8 if head[0] else 4
    return head[8 + 2 * size + 4 * is_track :][:size]
