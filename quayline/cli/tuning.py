"""Sets the process up for a short life among large arrays."""

import ctypes
import gc
import os

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # No step multiplies matrices large enough to repay starting a pool of threads for it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Steps make few cycles, and each search for them walks every imported module.
    gc.set_threshold(200_000)
    # With glibc, one heap for Arrow, NumPy and all threads: what one frees, the next uses again.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)
