"""A graph of whole-number operations, written in LiteRT's file format."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np

from neural_enlarge.engines.litert.runtime import schema

Shape = tuple[int, ...]


class Flatbuffer:
    """Tensors are numbers. Each computed one holds int8 that stands for 0 to 255."""

    def __init__(self) -> None:
        self._graph = schema.SubGraphT(tensors=[], operators=[])
        self._buffers = [schema.BufferT()]
        self._codes: list[int] = []

    def shape_of(self, tensor: int) -> Shape:
        return tuple(self._graph.tensors[tensor].shape.tolist())

    def tensor(self, shape: Shape) -> int:
        return self._add(shape, schema.TensorType.INT8, 0, np.ones(1), -128)

    def constant(self, value: np.ndarray, scales: np.ndarray | None = None) -> int:
        """int8 or int32. `scales` has one for each index of its first axis."""
        self._buffers.append(schema.BufferT(data=np.frombuffer(value.tobytes(), np.uint8)))
        kind = getattr(schema.TensorType, value.dtype.name.upper())
        return self._add(value.shape, kind, len(self._buffers) - 1, scales, 0)

    def integers(self, values: int | Sequence[int]) -> int:
        return self.constant(np.array(values, np.int32))

    def apply(
        self, name: str, inputs: Sequence[int], shapes: Sequence[Shape], options: Any = None
    ) -> list[int]:
        """Add the operation that the schema calls `name`, and give its results."""
        code = getattr(schema.BuiltinOperator, name)
        if code not in self._codes:
            self._codes.append(code)
        results = [self.tensor(shape) for shape in shapes]
        operator = schema.OperatorT(self._codes.index(code), _vector(inputs), _vector(results))
        if options:
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(
                schema.BuiltinOptions, type(options).__name__.removesuffix("T")
            )
        self._graph.operators.append(operator)
        return results

    def to_bytes(self, source: int, result: int) -> bytes:
        self._graph.inputs, self._graph.outputs = [source], [result]
        codes = [schema.OperatorCodeT(code, builtinCode=code) for code in self._codes]
        model = schema.ModelT(3, codes, [self._graph], buffers=self._buffers)
        builder = flatbuffers.Builder(2**18)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _add(
        self, shape: Shape, kind: int, buffer: int, scales: np.ndarray | None, zero: int
    ) -> int:
        tensor = schema.TensorT(_vector(shape), kind, buffer)
        if scales is not None:
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales.astype(np.float32), zeroPoint=np.full(len(scales), zero, np.int64)
            )
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1


def _vector(values: Sequence[int]) -> np.ndarray:
    return np.array(values, np.int32)  # which is copied at once, and a list one by one
