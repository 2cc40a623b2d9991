"""A network as ncnn reads it: a text that lists the layers, and their weights in that order."""

import math
from collections import Counter, defaultdict

import numpy as np

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network

INPUT = "input"
SKIP = "skip"  # what `adds_input` adds, at the input's size and in the result's units

_FLOAT32_TAG = np.zeros(1, np.float32)  # precedes a kernel
_INTERPOLATIONS = {"nearest": 1, "bilinear": 2, "bicubic": 3}


class Graph:
    """Its output is the finished tile with its colours interleaved, so only a cast is left to do.

    With a `phase_shift_size` (height, width), it holds for tiles of that size only.
    """

    def __init__(
        self,
        network: Network,
        is_bytes: bool,
        phase_shift_size: tuple[int, int] | None = None,
        on_processor: bool = False,
    ) -> None:
        self.network = network
        self._on_processor = on_processor
        self._size = phase_shift_size
        self._nodes: list[tuple[str, list[str], list[str], str]] = [("Input", [], [INPUT], "")]
        self._weights: list[np.ndarray] = []
        self._fused = _fused_activations(network)
        self.blobs = blobs = [INPUT]  # the name of each value
        *body, last = network.layers
        # Before a last shuffle, repeating the input's pixels is only repeating its channels.
        shuffle = last if isinstance(last, L.Shuffle) else None
        for number, layer in enumerate(body if shuffle else network.layers, 1):
            sources = [blobs[index] for index in layer.inputs]
            is_fused = layer.inputs[0] in self._fused
            blobs.append(sources[0] if is_fused else self._translate(number, layer, sources))
        if shuffle:
            blob = self._finish(blobs[shuffle.inputs[0]], is_bytes, shuffle.scale)
            blob = self._translate(len(network.layers), shuffle, [blob])
        else:
            blob = self._finish(blobs[-1], is_bytes, 1)
        self.output = self._add("Permute", [blob], "0=3")
        if not on_processor:  # one plane, since more would come from a GPU packed in fours
            self.output = self._add("Reshape", [self.output], "0=-1 1=1 2=1")

    def weights(self) -> bytes:
        return b"".join(part.astype("<f4").tobytes() for part in self._weights)

    def text(self) -> str:
        """The `.param` text. A blob may have one reader only, so the others get split copies."""
        readers = Counter(blob for _, inputs, _, _ in self._nodes for blob in inputs)
        copies: dict[str, list[str]] = defaultdict(list)
        nodes = []
        for kind, inputs, outputs, options in self._nodes:
            inputs = [copies[blob].pop() if readers[blob] > 1 else blob for blob in inputs]
            nodes.append((kind, inputs, outputs, options))
            for blob in outputs:
                if readers[blob] > 1:
                    copies[blob] = [f"{blob}_{copy}" for copy in range(readers[blob])]
                    nodes.append(("Split", [blob], list(copies[blob]), ""))
        lines = ["7767517", f"{len(nodes)} {sum(len(outputs) for _, _, outputs, _ in nodes)}"]
        for number, (kind, inputs, outputs, options) in enumerate(nodes):
            blobs = " ".join(inputs + outputs)
            lines.append(f"{kind} n{number} {len(inputs)} {len(outputs)} {blobs} {options}")
        return "\n".join(lines) + "\n"

    def _finish(self, blob: str, is_bytes: bool, scale_to_come: int) -> str:
        """Add the input. For bytes, also scale to 0..255, add the half that rounds, and clip."""
        white, depth = 255.0 if is_bytes else 1.0, 3 * scale_to_come**2
        if self.network.adds_input:
            self._nodes.append(("Input", [], [SKIP], ""))
            copies = np.eye(3).repeat(scale_to_come**2, axis=0)
            options, half = f"0={depth} 1=1 5=1 6={copies.size}", np.full(depth, is_bytes / 2)
            skip = self._add("Convolution", [SKIP], options, _FLOAT32_TAG, copies, half)
            if (scale := self.network.scale // scale_to_come) > 1:
                skip = self._add("Interp", [skip], f"0=1 1={scale:e} 2={scale:e}")
            blob = self._add("Eltwise", [blob, skip], f"0=1 -23301=2,{white:e},{1:e}")
        elif is_bytes:
            both = np.full(depth, white), np.full(depth, 0.5)
            blob = self._add("Scale", [blob], f"0={depth} 1=1", *both)
        if not is_bytes:
            return blob
        # Clipping would hide NaN and infinity. x - x is NaN for both, and otherwise 0.
        alarm = self._add("BinaryOp", [blob, blob], "0=1")
        return self._add("BinaryOp", [self._add("Clip", [blob], "0=0.0 1=255.0"), alarm], "0=0")

    def _translate(self, number: int, layer: L.Layer, sources: list[str]) -> str:
        channels = self.network.values[number].channels
        match layer:
            case L.Conv(kernel=kernel, bias=bias):
                size = kernel.shape[0]
                padding = size // 2 if self.network.border == "zeros" else 0
                options = f"0={channels} 1={size} 4={padding} 5=1 6={kernel.size}"
                if number in self._fused:
                    options += f" 9=2 -23310=1,{self._fused[number]:.8e}"
                weights = _FLOAT32_TAG, kernel.transpose(3, 2, 0, 1), bias
                return self._add("Convolution", sources, options, *weights)
            case L.LeakyRelu(slope=slope):
                return self._add("ReLU", sources, f"0={slope:.8e}")
            case L.Prelu(slopes=slopes):
                return self._add("PReLU", sources, f"0={channels}", slopes)
            case L.Sigmoid():
                return self._add("Sigmoid", sources)
            case L.Silu():
                return self._add("Swish", sources)
            case L.Affine(factor=factor, offset=offset):
                both = (np.broadcast_to(part, channels) for part in (factor, offset))
                return self._add("Scale", sources, f"0={channels} 1=1", *both)
            case L.Add():
                return self._add("BinaryOp", sources, "0=0")
            case L.Multiply():
                return self._add("BinaryOp", sources, "0=2")
            case L.Concat():
                return self._add("Concat", sources, "0=0")
            case L.Shuffle() if self._size:
                return self._phase_shift(sources[0], layer, self._size)
            case L.Shuffle():
                return self._deconvolution(sources[0], layer.scale, channels)
            case L.Unshuffle(factor=block):
                return self._add("Reorg", sources, f"0={block} 1=1")
            case L.Resize():
                return self._resize(sources[0], layer, channels)
        raise ModelError(f"ncnn has no {type(layer).__name__} layer")

    def _deconvolution(self, blob: str, scale: int, channels: int) -> str:
        """The processor takes the channels in groups, which leaves out most products with zero."""
        size = math.gcd(channels, 8) if self._on_processor else channels
        groups = channels // size
        kernel = np.tile(L.shuffle_kernel(scale, size).transpose(2, 3, 0, 1), (groups, 1, 1, 1))
        kind, options = "Deconvolution", f"0={channels} 1={scale} 3={scale} 6={kernel.size}"
        if groups > 1:
            kind, options = "DeconvolutionDepthWise", f"{options} 7={groups}"
        return self._add(kind, [blob], options, _FLOAT32_TAG, kernel)

    def _phase_shift(self, blob: str, layer: L.Shuffle, tile_size: tuple[int, int]) -> str:
        r, channels = layer.scale, layer.kernel.shape[2]
        source = self.network.values[layer.inputs[0]]
        lost = 2 * source.reach if self.network.border == "extend" else 0
        height, width = (int((side - lost) * source.scale) for side in tile_size)
        planes = []
        for plane in self._slice(blob, channels, axis=0):
            # The axes are now: column in the block, row in the block, row, column.
            plane = self._add("Reshape", [plane], f"0={width} 1={height} 11={r} 2={r}")
            plane = self._add("Concat", self._slice(plane, height, axis=2), "0=1")
            plane = self._add("Reshape", [plane], f"0={width} 1={height * r} 2={r}")
            plane = self._add("Permute", [plane], "0=2")  # row, column in the block, column
            plane = self._add("Concat", self._slice(plane, width, axis=2), "0=1")
            planes.append(self._add("Reshape", [plane], f"0={width * r} 1={height * r} 2=1"))
        return self._add("Concat", planes, "0=0")

    def _resize(self, blob: str, layer: L.Resize, channels: int) -> str:
        up, down = layer.numerator, layer.denominator
        if layer.method != "nearest" or down == 1:
            # ncnn truncates the size, so a factor such as 5/6 must not be rounded down.
            factor = np.float32(up / down)
            if float(factor) < up / down:
                factor = np.nextafter(factor, np.float32(np.inf))
            method = _INTERPOLATIONS[layer.method]
            return self._add("Interp", [blob], f"0={method} 1={factor:.8e} 2={factor:.8e}")
        # A fraction in floating point could pick a neighbour: repeat, then keep one in `down`.
        blob = self._add("Interp", [blob], f"0=1 1={up:e} 2={up:e}")
        corners = np.zeros((channels, down, down), np.float32)
        corners[:, 0, 0] = 1
        options = f"0={channels} 1={down} 3={down} 6={corners.size} 7={channels}"
        return self._add("ConvolutionDepthWise", [blob], options, _FLOAT32_TAG, corners)

    def _slice(self, blob: str, count: int, axis: int) -> list[str]:
        parts = [f"b{len(self._nodes)}p{part}" for part in range(count)]
        evenly = ",-233" * count
        self._nodes.append(("Slice", [blob], parts, f"-23300={count}{evenly} 1={axis}"))
        return parts

    def _add(self, kind: str, inputs: list[str], options: str = "", *weights: np.ndarray) -> str:
        output = f"b{len(self._nodes)}"
        self._nodes.append((kind, inputs, [output], options))
        self._weights += weights
        return output


def _fused_activations(network: Network) -> dict[int, float]:
    """The slope for each convolution whose only reader is a leaky ReLU."""
    readers = Counter(index for layer in network.layers for index in layer.inputs)
    return {
        source: layer.slope
        for layer in network.layers
        if isinstance(layer, L.LeakyRelu)
        and (source := layer.inputs[0])
        and readers[source] == 1
        and isinstance(network.layers[source - 1], L.Conv)
    }
