"""Work arrays for kernels, aligned to cache lines.

Each thread keeps its work arrays and uses them again, since fresh memory costs a page fault for every 4 kB.
"""

import threading

import numpy as np

CACHE_LINE_BYTES = 64

_thread_buffers = threading.local()


def scratch(name: str, length: int, dtype: type) -> np.ndarray:
    """Return this thread's buffer of that name and type. It holds zeros at first, then what was left in it.

    All callers that pass the same name and type share one buffer.
    """
    key = name + dtype.__name__
    buffer = getattr(_thread_buffers, key, None)
    if buffer is None or len(buffer) < length:
        buffer = aligned_zeros(length, dtype)
        setattr(_thread_buffers, key, buffer)
    return buffer[:length]


def aligned_zeros(length: int, dtype: type) -> np.ndarray:
    """Return an array of zeros that begins at the start of a cache line."""
    n_bytes = length * np.dtype(dtype).itemsize
    padded = np.zeros(n_bytes + CACHE_LINE_BYTES, np.uint8)
    offset = -padded.ctypes.data % CACHE_LINE_BYTES
    return padded[offset : offset + n_bytes].view(dtype)
