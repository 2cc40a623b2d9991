"""The sixteen published cases, with the times that the method's author measured on a GTX 1060."""

Shape = tuple[int, int, int, int]  # count, height, width, channels
Case = tuple[Shape, int]  # with the scale

# Seconds for the phase shift and the deconvolution, each the mean of 10 runs.
_PUBLISHED: dict[Shape, dict[int, tuple[float, float]]] = {
    (1, 8, 8, 16): {2: (0.0487, 0.0408), 4: (0.0419, 0.0408)},
    (10, 8, 8, 16): {2: (0.0458, 0.0408), 4: (0.0418, 0.0406)},
    (1, 32, 32, 64): {2: (0.0973, 0.0409), 4: (0.0548, 0.0399)},
    (10, 32, 32, 64): {2: (0.0966, 0.0419), 4: (0.0542, 0.0404)},
    (1, 96, 96, 512): {2: (1.4646, 0.0591), 4: (0.3553, 0.0513)},
    (10, 96, 96, 512): {2: (1.6885, 0.2893), 4: (0.5836, 0.2724)},
    (1, 256, 256, 16): {2: (0.1397, 0.0427), 4: (0.0694, 0.0424)},
    (10, 256, 256, 16): {2: (0.1844, 0.0908), 4: (0.1094, 0.0981)},
}


def layer_cases(quick: bool = False) -> list[Case]:
    """All the cases, or if `quick` those of the four smallest shapes."""
    shapes = list(_PUBLISHED)[: 4 if quick else None]
    return [(shape, scale) for shape in shapes for scale in _PUBLISHED[shape]]


def published_seconds(shape: Shape, scale: int) -> tuple[float, float]:
    """The phase shift's and the deconvolution's on the GTX 1060."""
    return _PUBLISHED[shape][scale]


def published_speedup(shape: Shape, scale: int) -> float:
    """The phase shift's time over the deconvolution's on the GTX 1060."""
    phase_shift, deconv = _PUBLISHED[shape][scale]
    return phase_shift / deconv


def case_label(shape: Shape, scale: int) -> str:
    return f"{'×'.join(map(str, shape))} at {scale}x"
