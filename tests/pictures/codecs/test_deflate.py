import zlib

import numpy as np
import pytest

from neural_enlarge.pictures.codecs.png import deflate
from neural_enlarge.pictures.output import STRIP_BYTES


def joined(pieces, runs_only=True):
    return b"".join(deflate.deflated_part(map(memoryview, pieces), runs_only))


def inflated(stream):
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    data = inflater.decompress(stream)
    assert inflater.eof
    assert not inflater.unused_data
    return data


def random_piece(random, size):
    """Any spread of bytes, from one value to noise, with runs of any length."""
    values = np.rint(random.laplace(0, 2 ** random.uniform(-5, 9), size)).astype(int) % 256
    runs = random.geometric(random.choice([1, 1, 0.5, 0.01]), size)
    return np.repeat(values.astype(np.uint8), runs)[:size].tobytes()


@pytest.mark.parametrize("seed", range(8))
def test_joined_parts_inflate_to_their_pieces(seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        sizes = np.exp2(random.uniform(0, 15, (3, 4))).astype(int) - 1
        parts = [[random_piece(random, size) for size in part] for part in sizes]
        stream = b"".join(joined(part, random.random() < 0.8) for part in parts) + deflate.ENDING
        assert inflated(stream) == b"".join(piece for part in parts for piece in part)


def test_a_piece_of_many_blocks_can_be_joined():
    piece = np.random.default_rng(0).integers(0, 64, 5 * STRIP_BYTES, np.uint8).tobytes()
    assert inflated(joined([piece, piece]) + deflate.ENDING) == piece * 2


@pytest.mark.parametrize("spread", [0.5, 1, 2])
def test_runs_alone_make_a_strip_of_a_filtered_photo_smaller(spread):
    errors = np.rint(np.random.default_rng(0).laplace(0, spread, STRIP_BYTES + 1000))
    piece = errors.astype(np.int8).tobytes()
    assert len(joined([piece])) < 0.96 * len(joined([piece], runs_only=False))
