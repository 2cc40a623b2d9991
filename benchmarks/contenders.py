"""How each peer turns a folder of pictures into a folder of larger ones.

They read and write with OpenCV at its defaults, and use all cores for the network.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

Enlarge = Callable[[np.ndarray], np.ndarray]


def espcn(source: Path, output: Path, models: Path, scale: int) -> None:
    _with_opencv_files(source, output, _espcn(models, scale).upsample)


def on_ncnn(source: Path, output: Path, param: Path, tile: int, overlap: int) -> None:
    _with_opencv_files(source, output, _tiled(_ncnn(param), tile, overlap))


def on_spandrel(source: Path, output: Path, checkpoint: Path, tile: int, overlap: int) -> None:
    _with_opencv_files(source, output, _tiled(_spandrel(checkpoint), tile, overlap))


def _with_opencv_files(source: Path, output: Path, enlarge: Enlarge) -> None:
    import cv2

    output.mkdir()
    for path in sorted(source.iterdir()):
        assert cv2.imwrite(str(output / path.name), enlarge(cv2.imread(str(path))))


@cache
def _espcn(models: Path, scale: int):
    import cv2

    network = cv2.dnn_superres.DnnSuperResImpl_create()
    network.readModel(str(models / f"opencv/ESPCN_x{scale}.pb"))
    network.setModel("espcn", scale)
    return network


@cache
def _ncnn(param: Path) -> Enlarge:
    import ncnn

    network = ncnn.Net()
    network.opt.use_vulkan_compute = False
    network.load_param(str(param))
    network.load_model(str(param.with_suffix(".bin")))

    def run(planes: np.ndarray) -> np.ndarray:
        with network.create_extractor() as extractor:
            extractor.input("data", ncnn.Mat(planes))
            return np.array(extractor.extract("output")[1])

    return run


@cache
def _spandrel(checkpoint: Path) -> Enlarge:
    import spandrel
    import torch

    model = spandrel.ModelLoader().load_from_file(checkpoint).eval()
    return lambda planes: model(torch.from_numpy(planes)[None])[0].numpy()


def _tiled(run: Enlarge, tile: int, overlap: int) -> Enlarge:
    """From a function of C×H×W floats, a function of OpenCV's H×W×BGR bytes."""

    def enlarge(picture: np.ndarray) -> np.ndarray:
        planes = picture[..., ::-1].transpose(2, 0, 1).astype(np.float32) / 255
        rows = []
        for top, bottom in _spans(planes.shape[1], tile):
            row = []
            for left, right in _spans(planes.shape[2], tile):
                y, x = max(top - overlap, 0), max(left - overlap, 0)
                window = planes[:, y : bottom + overlap, x : right + overlap].copy()
                result = run(window)
                scale = result.shape[1] // window.shape[1]
                result = result[:, (top - y) * scale : (bottom - y) * scale]
                result = result[..., (left - x) * scale : (right - x) * scale]
                row.append((result.clip(0, 1) * 255 + 0.5).astype(np.uint8))
            rows.append(np.concatenate(row, 2))
        return np.dstack(np.concatenate(rows, 1)[::-1])

    return enlarge


def _spans(length: int, longest: int) -> list[tuple[int, int]]:
    edges = np.linspace(0, length, -(-length // longest) + 1).astype(int).tolist()
    return list(pairwise(edges))
