"""The five core ops at the sizes that the headline figures quote."""

import numpy as np

from bench.cases.core_dense import argwhere, dilate, reorg
from bench.cases.core_sparse import sparse_reshape, sparse_sort

CASES = {
    "argwhere": lambda: argwhere((256, 256, 256), np.float32, density=0.1),
    "dilate": lambda: dilate((8, 64, 128, 128), np.float32, strides=(1, 1, 2, 2)),
    "reorg": lambda: reorg((16, 64, 104, 104), np.float32, stride=2),
    "sparse_reshape": lambda: sparse_reshape(4_000_000, (1000, 2000, 3000), (6000, 1000, 1000)),
    "sparse_sort": lambda: sparse_sort(4_000_000, (1000, 2000, 3000), np.float32),
}
