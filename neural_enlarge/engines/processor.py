"""What this computer's processor can do."""

import os

from neural_enlarge.errors import DeviceError

_ENGINE_VARIABLE = "NEURAL_ENLARGE_CPU_ENGINE"
_has_one_core = False


def has_bfloat16() -> bool:
    """Whether it multiplies bfloat16 natively; emulated, that is slower than float32."""
    return _has("AVX512BF16") and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"


def processor_engine() -> str:
    """The name of the engine for the bundled models, unless the environment names another."""
    name = os.environ.get(_ENGINE_VARIABLE) or ("litert" if _has_vnni() else _suited_to_floats())
    if name not in ("tensorflow", "ncnn", "litert"):
        raise DeviceError(f"{_ENGINE_VARIABLE} must be tensorflow, ncnn or litert, not {name!r}")
    return _suited_to_floats() if name == "litert" and only_float32() else name


def float_engine() -> str:
    """As `processor_engine`, for a model without int8 weights."""
    name = processor_engine()
    return _suited_to_floats() if name == "litert" else name


def only_float32() -> bool:
    return os.environ.get("NEURAL_ENLARGE_PRECISION") == "float32"


def keep_to_one_core() -> None:
    """For a process that is one of many. Call it before any model is loaded."""
    global _has_one_core
    _has_one_core = True


def is_kept_to_one_core() -> bool:
    return _has_one_core


def usable_cores() -> int:
    """Under `taskset`, fewer than the computer has."""
    return 1 if _has_one_core else os.process_cpu_count() or 1


def _suited_to_floats() -> str:
    return "ncnn" if _has("AVX2") and not _has("AVX512F") else "tensorflow"


def _has_vnni() -> bool:
    """Without it int8 is slower than float32.

    NumPy cannot tell AVX-VNNI. Of the processors without AVX-512, it came with GFNI.
    """
    return _has("AVX512VNNI") or (_has("AVX2") and _has("GFNI"))


def _has(feature: str) -> bool:
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    return __cpu_features__.get(feature, False)  # older releases of NumPy know fewer names
