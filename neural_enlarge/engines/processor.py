"""What this computer's processor can do."""

import os


def has_bfloat16() -> bool:
    """Whether it multiplies bfloat16 natively; emulated, that is slower than float32."""
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    return __cpu_features__["AVX512BF16"] and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
