"""How large a picture becomes, and which networks take it there."""

import math
from collections.abc import Collection
from itertools import combinations_with_replacement, count

from neural_enlarge.settings import Settings, print_inches

Size = tuple[int, int]  # width, height

LARGEST_PACKED_SIDE = 160  # smaller pictures run together
KEPT_SIZE_NOTE = "already large enough, so its size is kept"


def target_size(size: Size, settings: Settings) -> Size:
    """The size that meets the goal exactly, or `size` itself where that already meets it.

    A print is filled, in whichever orientation suits the picture.
    """
    width, height = size
    if settings.scale:
        factor = settings.scale
    elif settings.print and settings.output_dpi:
        short, long = print_inches(settings.print)
        factor = settings.output_dpi * max(short / min(size), long / max(size))
    else:
        goals = (settings.long_edge, max(size)), (settings.width, width), (settings.height, height)
        factor = next(goal / side for goal, side in goals if goal)
    factor = max(factor, 1)
    # Halves round up, whichever side of them the float falls on.
    return int(width * factor + 0.5 + 1e-9), int(height * factor + 0.5 + 1e-9)


def scales_for(size: Size, target: Size, available: Collection[int]) -> tuple[int, ...]:
    """The fewest passes that reach the target, overshooting least. The cheap ones come first."""
    if target == size:
        return ()
    for passes in count(1):
        enough = [
            scales
            for scales in combinations_with_replacement(sorted(available), passes)
            if all(
                side * math.prod(scales) >= goal for side, goal in zip(size, target, strict=True)
            )
        ]
        if enough:
            break
    return min(enough, key=math.prod)
