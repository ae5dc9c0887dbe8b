"""reorg against Darknet's own function, from Debian's darknet package."""

import darknet
import numpy as np
from cases import SkipError, assert_op, random_array, seeded

YOLO_V2 = (1, 64, 26, 26)


def reorg(daemon, random, shape=None):
    stride = 2 if shape else int(random.integers(1, 5))
    n, c, h, w = shape or (random.integers(1, [4, 4, 9, 40]) * (1, stride**2, stride, stride)).tolist()
    x = random_array(random, "float32", (n, c, h, w))
    y = np.empty((n, c * stride**2, h // stride, w // stride), np.float32)
    darknet.reorg(x, stride, y)
    assert_op(daemon, "reorg", {"x": x}, {"stride": stride}, "npy", {"y": y})


def checks(daemon):
    try:
        darknet.load()
    except OSError as error:
        raise SkipError(f"{error}; install Debian's darknet package") from error
    yield from seeded(reorg, daemon, 60)
    yield from seeded(reorg, daemon, 1, shape=YOLO_V2)
