import pickle
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from safetensors.numpy import save as safetensors_bytes

from neural_enlarge.errors import ModelError
from neural_enlarge.models.importers.checkpoint import Checkpoint
from neural_enlarge.models.importers.pth_file import read_legacy, read_zip
from neural_enlarge.models.importers.reading import read_model_file
from neural_enlarge.models.model_file import network_to_bytes
from tests.models.pth_files import View, call, legacy_bytes, plain, zip_bytes, zip_of
from tests.models.random_weights import compact

FORMS = [(zip_bytes, read_zip), (legacy_bytes, read_legacy)]
TEN = np.arange(10, dtype=np.float32)


@pytest.fixture
def read(tmp_path):
    def read(contents):
        (path := tmp_path / "m.pth").write_bytes(contents)
        return read_model_file(path)

    return read


def with_pickle(opcodes):
    return zip_of({"data.pkl": b"\x80\x02" + opcodes + b"."})


@given(arrays(st.sampled_from(["<f2", "<f4"]), array_shapes(min_dims=0)), st.sampled_from(FORMS))
def test_tensors_come_back(array, form):
    write, read = form
    np.testing.assert_array_equal(Checkpoint(read(write({"a": array}))).take("a"), array)


@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 5)), min_size=1, max_size=3),
    st.integers(0, 10),
    st.sampled_from(FORMS),
)
def test_a_view_is_honoured_inside_its_storage_and_refused_outside(axes, offset, form):
    write, read = form
    shape, strides = zip(*axes, strict=True)
    checkpoint = Checkpoint(read(write({"whole": TEN, "a": View(TEN, shape, strides, offset)})))
    positions = offset + np.tensordot(strides, np.indices(shape), 1)
    if positions.max() < len(TEN):
        np.testing.assert_array_equal(checkpoint.take("a"), positions)
    else:
        with pytest.raises(ValueError, match="outside"):
            checkpoint.take("a")


def test_bfloat16_and_big_endian_numbers():
    halves = np.array([0x3F80, 0xC020], "<u2")
    assert list(Checkpoint(read_zip(zip_bytes({"a": halves}))).take("a")) == [1, -2.5]
    big = zip_bytes({"a": TEN.astype(">f8")}, {"byteorder": b"big"})
    np.testing.assert_array_equal(Checkpoint(read_zip(big)).take("a"), TEN)


@pytest.mark.parametrize(
    "write",
    [
        legacy_bytes,
        safetensors_bytes,
        lambda state: zip_bytes(state, compression=zipfile.ZIP_DEFLATED),
        lambda state: zip_bytes({"params": compact(seed=1), "params_ema": state, "iteration": 5}),
        lambda state: zip_bytes({"generator": state}),
        lambda state: zip_bytes({f"module.{key}": value for key, value in state.items()}),
    ],
)
def test_every_way_of_saving_gives_the_same_network(write, read):
    expected = network_to_bytes(read(zip_bytes(compact())))
    assert network_to_bytes(read(write(compact()))) == expected


def test_python_2_dictionaries():
    opcodes = call("collections.OrderedDict", b"]](U\x03keyK\x07ea")
    assert read_zip(with_pickle(opcodes)) == {"key": 7}


@pytest.mark.parametrize("protocol", [2, 4])
def test_code_is_not_run(protocol, read, tmp_path):
    class CreatesFile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    code = pickle.dumps(CreatesFile(), protocol)
    for contents in (code, zip_of({"data.pkl": code})):
        with pytest.raises(ModelError, match=r"holds code \(_?io\.open\)"):
            read(contents)
    assert not (tmp_path / "ran").exists()


def test_nothing_is_imported(read):
    with pytest.raises(ModelError, match="holds code"):
        read(with_pickle(call("this.s")))
    assert "this" not in sys.modules


def with_view(*layout):
    return zip_bytes(compact() | {"body.0.weight": View(TEN, *layout)})


TRICKS = {
    "huge memo index": lambda: with_pickle(b"Nr\xff\xff\xff\x7f"),
    "huge string": lambda: with_pickle(b"X\xff\xff\xff\x7f"),
    "huge bytes": lambda: with_pickle(b"\x8e" + (2**40).to_bytes(8, "little")),
    "deep key": lambda: with_pickle(b"})" + b"\x85" * 50_000 + b"Ns"),
    "doubling key": lambda: with_pickle(b"})" + b"q\x00h\x00\x86" * 200 + b"Ns"),
    "dictionary inside itself": lambda: with_pickle(b"}q\x00" + plain("model")[:-2] + b"h\x00s"),
    "endless view": lambda: with_view((1000, 3, 999, 999), (0, 0, 0, 0)),
    "wide view": lambda: with_view((2**40, 3, 3, 3), (0, 0, 0, 0)),
    "negative stride": lambda: with_view((6, 3, 3, 3), (-1, 0, 0, 0)),
    "negative offset": lambda: with_view((6, 3, 3, 3), (0, 0, 0, 0), -1),
    "pickle bomb": lambda: zip_of({"data.pkl": b"N" * 30_000_000}, zipfile.ZIP_DEFLATED),
    "bzip2": lambda: zip_bytes(compact(), compression=zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("trick", TRICKS)
def test_tricks_are_refused_in_little_memory(trick, read):
    contents = TRICKS[trick]()
    tracemalloc.start()
    try:
        with pytest.raises(ModelError):
            read(contents)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_a_zip_that_unpacks_to_gigabytes_is_refused(read):
    contents = bytearray(zip_bytes(compact(), compression=zipfile.ZIP_DEFLATED))
    size_field = contents.rindex(b"PK\x01\x02") + 24
    contents[size_field : size_field + 4] = (2**31).to_bytes(4, "little")
    with pytest.raises(ModelError, match="too large"):
        read(contents)


OPCODES = [
    *(bytes([code]) for code in b"(}])tuseaRQbN\x85\x86\x87\x88\x93\x94"),
    *(b"q\x01", b"h\x01", b"K\x02", plain("storage"), plain("body.0.weight")),
    *(b"ccollections\nOrderedDict\n", b"ctorch\nFloatStorage\n"),
    b"ctorch._utils\n_rebuild_tensor_v2\n",
]


@given(st.lists(st.sampled_from(OPCODES), max_size=30))
def test_any_run_of_opcodes_gives_a_message(tmp_path_factory, opcodes):
    (path := tmp_path_factory.mktemp("pickle") / "m.pth").write_bytes(
        with_pickle(b"".join(opcodes))
    )
    with pytest.raises(ModelError, match=r"^m\.pth: "):
        read_model_file(path)
