"""Normal maps: red, green and blue are the x, y and z of a unit vector."""

import numpy as np

from neural_enlarge.pictures.notes import Note

FLAT_NORMAL = (128, 128, 255)
GREY_NOTE = Note("it was enlarged as an ordinary picture: a grey one cannot be a normal map")


def with_blue(frame: np.ndarray) -> np.ndarray:
    """The frame, with z computed if it stores only x and y."""
    if frame[::16, ::16, 2].any() or frame[..., 2].any():
        return frame
    half = np.float32(np.iinfo(frame.dtype).max / 2)
    x, y = (frame[..., index] / half - 1 for index in range(2))
    frame = frame.copy()
    frame[..., 2] = (np.sqrt(np.maximum(1 - x * x - y * y, 0)) + 1) * half + 0.5
    return frame


def normalise(colours: np.ndarray) -> None:
    """Give each vector unit length, in place. One that has no direction points straight up."""
    half = np.float32(np.iinfo(colours.dtype).max / 2)
    x, y, z = (colours[..., index] - half for index in range(3))
    z[x * x + y * y + z * z < (half / 32) ** 2] = half
    factor = half / np.sqrt(x * x + y * y + z * z)
    for index, plane in enumerate((x, y, z)):
        colours[..., index] = plane * factor + (half + 0.5)
