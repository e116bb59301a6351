"""Keeps fills working in a forked child, which would wait for ever for its parent's OpenMP threads."""

import contextlib
import os


def stop_openmp_threads() -> None:
    """In the runtime that a fill would use, whoever started them. It starts new ones when it needs them."""
    import ctypes

    soft_pause = 1
    for library in (None, "libgomp.so.1"):  # one that all libraries see, such as PyTorch's, comes first
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(library, os.RTLD_NOLOAD).omp_pause_resource_all(soft_pause)
