"""reorg against Darknet's own function, from Debian's darknet package."""

import ctypes
import ctypes.util
from functools import cache

import numpy as np
from cases import SkipError, assert_op, random_array, seeded

LIBRARY = "/usr/lib/darknet/libdarknet.so"
YOLO_V2 = (1, 64, 26, 26)


@cache
def darknet():
    """Loading the library makes this thread flush denormals to zero, which would spoil the other topics."""
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    float_environment = ctypes.create_string_buffer(256)
    libm.fegetenv(float_environment)
    library = ctypes.CDLL(LIBRARY)
    libm.fesetenv(float_environment)
    return library


def reorg(daemon, random, shape=None):
    stride = 2 if shape else int(random.integers(1, 5))
    n, c, h, w = shape or (random.integers(1, [4, 4, 9, 40]) * (1, stride**2, stride, stride)).tolist()
    x = random_array(random, "float32", (n, c, h, w))
    y = np.empty((n, c * stride**2, h // stride, w // stride), np.float32)
    forward = 0  # as Darknet's forward pass calls it
    source, target = (ctypes.c_void_p(array.ctypes.data) for array in (x, y))
    darknet().reorg_cpu(source, w, h, c, n, stride, forward, target)
    assert_op(daemon, "reorg", {"x": x}, {"stride": stride}, "npy", {"y": y})


def checks(daemon):
    try:
        darknet()
    except OSError as error:
        raise SkipError(f"{error}; install Debian's darknet package") from error
    yield from seeded(reorg, daemon, 60)
    yield from seeded(reorg, daemon, 1, shape=YOLO_V2)
