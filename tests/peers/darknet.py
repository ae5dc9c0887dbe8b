"""Darknet's own reorg, from Debian's darknet package. The peer checks and the benchmarks share it."""

import ctypes
import ctypes.util
from functools import cache
from pathlib import Path

import numpy as np

LIBRARY = Path("/usr/lib/darknet/libdarknet.so")


@cache
def load() -> ctypes.CDLL:
    """Loading the library makes this thread flush denormals to zero, which would spoil all later work."""
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    float_environment = ctypes.create_string_buffer(256)
    libm.fegetenv(float_environment)
    library = ctypes.CDLL(str(LIBRARY))
    libm.fesetenv(float_environment)
    library.reorg_cpu.argtypes = [ctypes.c_void_p, *[ctypes.c_int] * 6, ctypes.c_void_p]
    library.reorg_cpu.restype = None
    return library


def reorg(x: np.ndarray, stride: int, y: np.ndarray) -> None:
    """Fills `y`. Both arrays are row-major float32."""
    n, c, h, w = x.shape
    forward = 0  # as Darknet's forward pass calls it
    load().reorg_cpu(x.ctypes.data, w, h, c, n, stride, forward, y.ctypes.data)
