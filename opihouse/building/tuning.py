"""Settings of the build's own process that save time and change no result."""

import atexit
import ctypes
import gc
import os
import platform

from threadpoolctl import threadpool_limits

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
MIB = 2**20


def tune_process() -> None:
    # Importing dbt makes a million lasting objects, which the collector would scan again and again.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    # Jobs already fill the cores, and idle BLAS threads spin.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for libraries not yet loaded
    threadpool_limits(1, "blas")
    if platform.libc_ver()[0] == "glibc":
        # Reuse freed arrays' memory: asking the kernel anew for each one costs as much as the arithmetic.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 * MIB)
        libc.mallopt(M_TRIM_THRESHOLD, 128 * MIB)
        # Each arena keeps its own freed memory, and short-lived threads would open eight a core.
        libc.mallopt(M_ARENA_MAX, os.cpu_count() or 1)
