"""Tells evident pixel art from scans, logos, screenshots and photos of few colours."""

import numpy as np

_MOST_COLOURS = 64
_ICON_SIDE = 64
_SCREEN_AREA = 320 * 240  # of an old console
_SHEET_AREA = 1024 * 1024  # of sprites, with transparency between them
_LARGEST_AREA = 4096 * 4096
_EDGE_SHARES = (0.1, 0.6)  # fewer edges make a logo, and more a dithered photo
_MOST_BLENDS = 0.15  # of the edges; antialiasing makes more


def is_pixel_art(frame: np.ndarray) -> bool:
    height, width, channels = frame.shape
    if frame.dtype != np.uint8 or height * width > _LARGEST_AREA:
        return False
    # Most pictures end here, after a look at a few hundred pixels.
    if len(np.unique(_colours(frame[:: height // 16 + 1, :: width // 16 + 1]))) > _MOST_COLOURS:
        return False
    colours = _colours(frame)
    rows = np.flatnonzero((colours[1:] != colours[:-1]).any(axis=1)) + 1
    columns = np.flatnonzero((colours[:, 1:] != colours[:, :-1]).any(axis=0)) + 1
    # Pixel art is often saved already enlarged: judge it at its own size.
    step = int(np.gcd.reduce(np.concatenate([np.diff(rows), np.diff(columns)]))) or 1
    enlarged = step > 1 and min(len(rows), len(columns)) >= 5
    if enlarged:
        frame, colours = frame[::step, ::step], colours[::step, ::step]
    alpha = frame[..., -1] if channels in (2, 4) else np.uint8(255)
    has_holes = bool((alpha == 0).any())
    if colours.size > (_SHEET_AREA if has_holes or enlarged else _SCREEN_AREA):
        return False
    palette = np.unique(colours)
    if not 2 <= len(palette) <= _MOST_COLOURS or ((alpha > 0) & (alpha < 255)).any():
        return False
    if len(palette) > 4 and _blend_share(frame, colours) > _MOST_BLENDS:
        return False
    if enlarged or max(colours.shape) <= _ICON_SIDE:
        return True
    is_grey = channels < 3 or bool((frame[..., :2] == frame[..., 1:3]).all())
    if is_grey and not has_holes:  # a scan
        return False
    fewest, most = _EDGE_SHARES
    return fewest <= _edge_share(colours) <= most


def _colours(frame: np.ndarray) -> np.ndarray:
    """One number for each pixel's colour, and 0 for all that are transparent."""
    packed = np.full((*frame.shape[:2], 4), 255, np.uint8)
    packed[..., : frame.shape[2]] = frame
    colours = packed.view(np.uint32)[..., 0]
    return colours * (frame[..., -1] > 0) if frame.shape[2] in (2, 4) else colours


def _edge_share(colours: np.ndarray) -> float:
    """How often a pixel that is not transparent differs from its neighbour."""
    edges = np.sum(colours[1:] != colours[:-1]) + np.sum(colours[:, 1:] != colours[:, :-1])
    return float(edges / 2 / np.count_nonzero(colours))


def _blend_share(frame: np.ndarray, colours: np.ndarray) -> float:
    """Of the pixels at an edge, those whose colour is a mix of their two neighbours'."""
    edges = blends = 0
    for pixels, codes in (frame, colours), (frame.swapaxes(0, 1), colours.T):
        before, after = codes[1:-1] != codes[:-2], codes[1:-1] != codes[2:]
        y, x = np.nonzero(before & after)
        first, second = (pixels[y + n + 1, x].astype(np.float32) - pixels[y + n, x] for n in (0, 1))
        lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        blends += int(np.sum((first * second).sum(axis=1) > 0.998 * lengths))
        edges += int(before.sum())
    return blends / max(edges, 1)
