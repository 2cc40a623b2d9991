"""A network loaded into ncnn, for a GPU or the processor, and one tile through it."""

import ctypes
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from neural_enlarge.engines.errors import NotFinite, OutOfMemory, WrongResult
from neural_enlarge.engines.ncnn.layers import INPUT, SKIP, Graph
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.spec import ModelSpec, Precision

_ALLOCATION_FAILED = -100


class Variant(NamedTuple):
    """What a net is built for."""

    precision: Precision
    is_bytes: bool
    phase_shift_size: tuple[int, int] | None  # a phase shift holds for one height and width only

    def graph(self, network: Network, on_processor: bool = False) -> Graph:
        return Graph(network, self.is_bytes, self.phase_shift_size, on_processor)


def variant_for(spec: ModelSpec, tile: np.ndarray, subpixel: str, precision: Precision) -> Variant:
    shifts = subpixel == "phase-shift" and spec.has_shuffle
    return Variant(precision, tile.dtype == np.uint8, tile.shape[:2] if shifts else None)


def result_shape(network: Network, tile: np.ndarray) -> tuple[int, int, int]:
    height, width = ((side - 2 * network.lost_border) * network.scale for side in tile.shape[:2])
    return height, width, 3


def new_net(precision: Precision) -> Any:
    """An empty `ncnn.Net` that stores values in `precision`."""
    import ncnn

    net = ncnn.Net()
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = precision == "float16"
    net.opt.use_fp16_arithmetic = False  # sums of hundreds of products need float32
    net.opt.use_bf16_packed = net.opt.use_bf16_storage = False
    net.opt.openmp_blocktime = 0  # spinning would take cores from the readers and writers
    return net


class LoadedNet:
    """Several threads may run it at once."""

    def __init__(self, net: Any, graph: Graph) -> None:
        self._net, self._network, self._output = net, graph.network, graph.output
        self._weights = graph.weights()  # ncnn borrows them
        if net.load_param_mem(graph.text()):
            raise DeviceError("cannot load the model")
        net.load_model_mem(self._weights)

    def run(
        self, tile: np.ndarray, level: float, pools: tuple[Any, Any], out: np.ndarray | None = None
    ) -> np.ndarray:
        """As `LoadedModel.run`. `pools` hold the layers' results and their scratch."""
        out = np.empty(result_shape(self._network, tile), tile.dtype) if out is None else out
        self._compute(self._inputs(tile, level), pools, out)
        return out

    def _compute(self, inputs: dict[str, Any], pools: tuple[Any, Any], out: np.ndarray) -> None:
        import ncnn

        result = ncnn.Mat()
        try:
            self._extract(inputs, pools, {self._output: result})
            if result.w * result.h * result.c != out.size:
                raise WrongResult("returned a picture of the wrong size")
            with np.errstate(invalid="raise"):  # NaN cannot become a byte
                np.copyto(out, result.numpy().reshape(out.shape), "unsafe")
                if out.dtype != np.uint8 and not np.isfinite(out).all():
                    raise FloatingPointError
        except FloatingPointError:
            raise NotFinite("returned values that are not numbers") from None
        finally:
            result.release()  # while its pool is still there

    def _inputs(self, tile: np.ndarray, level: float) -> dict[str, Any]:
        import ncnn

        inputs = {INPUT: ncnn.Mat(tile.shape[1], tile.shape[0], self._network.values[0].channels)}
        planes = inputs[INPUT].numpy()
        colours = planes[:3]
        colours[:], planes[3:] = tile.transpose(2, 0, 1), level
        if self._network.adds_input:
            lost = self._network.lost_border
            source = colours[:, lost:-lost, lost:-lost] if lost else colours
            inputs[SKIP] = ncnn.Mat(*source.shape[::-1])
            inputs[SKIP].numpy()[:] = source
        if tile.dtype == np.uint8:
            colours /= 255
        return inputs

    def _extract(
        self, inputs: dict[str, Any], pools: tuple[Any, Any], results: dict[str, Any]
    ) -> None:
        with self._net.create_extractor() as extractor:
            extractor.set_blob_allocator(pools[0])
            extractor.set_workspace_allocator(pools[1])
            for name, planes in inputs.items():
                extractor.input(name, planes)
            # The other form of `extract` copies the result.
            status = next(filter(None, starmap(extractor.extract, results.items())), 0)
        if status == _ALLOCATION_FAILED:
            for pool in pools:
                pool.clear()
                # It counts the failed block as lent, and would print "FATAL ERROR" when destroyed.
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(pool))
            raise OutOfMemory("ran out of memory")
        if status or any(result.empty() for result in results.values()):
            raise WrongResult(f"failed with ncnn error {status}")
