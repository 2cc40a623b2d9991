import numpy as np
from PIL import Image

from neural_enlarge.locations import resource

SAMPLE = np.asarray(Image.open(resource("sample.jpg")).convert("RGB").reduce(2))


def frame(width, height, channels=3, dtype=np.uint8):
    """A detailed picture; its alpha has clear, opaque and partly clear areas."""
    pixels = np.pad(SAMPLE[60:, 40:], ((0, height), (0, width), (0, 0)), "symmetric")
    pixels = pixels[:height, :width, : 3 if channels > 2 else 1]
    if channels in (2, 4):
        y, x = np.mgrid[:height, :width]
        alpha = np.clip(128 + 600 * np.sin(x / 9) * np.cos(y / 7), 0, 255).astype(np.uint8)
        pixels = np.dstack([pixels, alpha])
    return pixels.astype(dtype) * dtype(np.iinfo(dtype).max // 255)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).max()
