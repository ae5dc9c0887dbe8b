"""OpenBLAS as a peer, through its C interface, since the peers' NumPy is built on MKL."""

import ctypes
import functools
import os
import sys
from pathlib import Path

import numpy as np

from bench.case import Variant, preallocated
from bench.machine import CPUS

OPENBLAS = "OpenBLAS"
ROW_MAJOR, AS_IT_IS, TRANSPOSED = 101, 111, 112
ONE, ZERO = ctypes.c_float(1), ctypes.c_float(0)


@functools.cache
def library() -> ctypes.CDLL:
    # Either variable would keep it from choosing the best kernel for this CPU.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    blas = ctypes.CDLL(str(Path(sys.prefix) / "lib" / "libopenblas.so.0"))
    blas.openblas_set_num_threads(CPUS)
    blas.openblas_get_corename.restype = ctypes.c_char_p
    return blas


def openblas_product(a: np.ndarray, b: np.ndarray, trans_b: bool) -> Variant:
    """float32 matrices, by sgemv for one row and by sgemm for more. The peer's name gives the kernel."""
    blas = library()
    (m, k), n = a.shape, b.shape[0 if trans_b else 1]

    def by_sgemv(y: np.ndarray) -> None:
        order = AS_IT_IS if trans_b else TRANSPOSED
        blas.cblas_sgemv(
            ROW_MAJOR, order, *b.shape, ONE, b.ctypes, b.shape[1], a.ctypes, 1, ZERO, y.ctypes, 1
        )

    def by_sgemm(y: np.ndarray) -> None:
        orders = ROW_MAJOR, AS_IT_IS, TRANSPOSED if trans_b else AS_IT_IS
        blas.cblas_sgemm(*orders, m, n, k, ONE, a.ctypes, k, b.ctypes, b.shape[1], ZERO, y.ctypes, n)

    name, fill = ("sgemv", by_sgemv) if m == 1 else ("sgemm", by_sgemm)
    kernel = blas.openblas_get_corename().decode()
    return preallocated(f"{OPENBLAS} ({kernel})", name, fill, ((m, n), np.float32))
