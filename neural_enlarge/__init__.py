"""Enlarge pictures with a sub-pixel neural network.

Importing this is instant: an engine loads with the first picture.
"""

from typing import TYPE_CHECKING, Any

from neural_enlarge.errors import EnlargeError

if TYPE_CHECKING:
    from neural_enlarge.api import enlarge, enlarge_files
    from neural_enlarge.engines.tensorflow.subpixel_layer import Subpixel

__all__ = ["EnlargeError", "Subpixel", "__version__", "enlarge", "enlarge_files"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name == "Subpixel":
        from neural_enlarge.engines.tensorflow import subpixel_layer

        return subpixel_layer.Subpixel
    if name in ("enlarge", "enlarge_files"):
        from neural_enlarge import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    """Without `Subpixel`, or `help` would import TensorFlow."""
    return [*globals(), "enlarge", "enlarge_files"]
