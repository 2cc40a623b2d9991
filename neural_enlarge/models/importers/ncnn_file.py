"""The syntax of ncnn's two files: the lines of a .param and the buffers of a .bin."""

from dataclasses import dataclass

import numpy as np

from neural_enlarge.errors import ModelError
from neural_enlarge.models.importers import limits

_MAGIC = "7767517"
_ARRAY_KEY = -23300
_TAGS = {0x01306B47: "<f2", 0: "<f4", 0x0002C056: "<f4"}


@dataclass(frozen=True)
class Line:
    kind: str
    inputs: list[str]
    outputs: list[str]
    parameters: dict[int, list[float]]

    def number(self, key: int, default: float = 0) -> float:
        return self.parameters.get(key, [default])[0]

    def whole(self, key: int, default: int = 0) -> int:
        return int(self.number(key, default))


def parse_param(contents: bytes) -> list[Line]:
    rows = [row for row in map(str.split, contents.decode("utf-8-sig").splitlines()) if row]
    if rows[:1] != [[_MAGIC]]:
        raise ModelError("this is not an ncnn model's .param file")
    limits.require_at_most(2 * limits.MAX_LAYERS, len(rows), "lines")
    if int(rows[1][0]) != len(rows) - 2:
        raise ValueError("its graph has not the number of layers that it states")
    return [_line(*row) for row in rows[2:]]


def _line(kind: str, _name: str, input_count: str, output_count: str, *words: str) -> Line:
    middle, end = int(input_count), int(input_count) + int(output_count)
    if not 0 <= middle < end <= len(words):
        raise ValueError(f"a {kind} layer lacks an input or an output")
    parameters = {}
    for word in words[end:]:
        key, _, text = word.partition("=")
        try:
            numbers = [float(number) for number in text.split(",")]
        except ValueError:
            raise ModelError(f"ncnn {kind} with {word[:40]} is not supported") from None
        if int(key) <= _ARRAY_KEY:
            parameters[_ARRAY_KEY - int(key)] = numbers[1:]  # the first is the length
        else:
            parameters[int(key)] = numbers
    return Line(kind, list(words[:middle]), list(words[middle:end]), parameters)


class Buffers:
    """The .bin file: one buffer after another, in the order of the layers."""

    def __init__(self, contents: bytes) -> None:
        self._rest = memoryview(contents)

    def plain(self, count: int) -> np.ndarray:
        return self._take(count, "<f4").astype(np.float32)

    def tagged(self, count: int) -> np.ndarray:
        element_type = _TAGS.get(int(self._take(1, "<u4")[0]))
        if element_type is None:
            raise ModelError("its weights are quantised, or its .bin belongs to another .param")
        return self._take(count, element_type).astype(np.float32)

    def check_used_up(self) -> None:
        if self._rest:
            raise ValueError("its .bin is longer than its .param says")

    def _take(self, count: int, element_type: str) -> np.ndarray:
        limits.require_at_most(limits.MAX_WEIGHTS, count, "weights")
        padded = -(-count * np.dtype(element_type).itemsize // 4) * 4
        if count < 1 or padded > len(self._rest):
            raise ValueError("its .bin is shorter than its .param says")
        elements, self._rest = np.frombuffer(self._rest, element_type, count), self._rest[padded:]
        return elements
