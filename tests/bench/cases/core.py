"""The five core ops at the sizes that the headline figures quote."""

from collections.abc import Callable

import numpy as np

from bench.case import Case
from bench.cases.core_dense import argwhere, dilate, reorg
from bench.cases.core_sparse import sparse_reshape, sparse_sort


def scaled(times: int) -> dict[str, Callable[[], Case]]:
    """The cases with `times` as much input."""
    entries, shape = 4_000_000 * times, (1000, 2000, 3000)
    return {
        "argwhere": lambda: argwhere((256 * times, 256, 256), np.float32, density=0.1),
        "dilate": lambda: dilate((8 * times, 64, 128, 128), np.float32, strides=(1, 1, 2, 2)),
        "reorg": lambda: reorg((16 * times, 64, 104, 104), np.float32, stride=2),
        "sparse_reshape": lambda: sparse_reshape(entries, shape, (6000, 1000, 1000)),
        "sparse_sort": lambda: sparse_sort(entries, shape, np.float32),
    }


CASES = scaled(1)
