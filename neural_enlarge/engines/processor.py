"""What this computer's processor can do."""

import os


def has_bfloat16() -> bool:
    """Whether it multiplies bfloat16 natively; emulated, that is slower than float32."""
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    # Older releases of NumPy do not know the name.
    is_native = __cpu_features__.get("AVX512BF16", False)
    return is_native and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
