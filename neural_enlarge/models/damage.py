"""The damage level that the bundled models are told: 0 is clean, 1 is heavily damaged."""

import math

WORST_JPEG_QUALITY = 40


def level_of_jpeg_quality(quality: float) -> float:
    return min(1.0, math.sqrt(max(0.0, 100 - quality) / (100 - WORST_JPEG_QUALITY)))
