"""matmul."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import torch

from bench.case import NUMPY, TORCH, Case, Shape, Variant, preallocated
from bench.inputs import dense, describe
from bench.onnx_peer import onnx_variants
from bench.openblas import openblas_product


def matmul(a_shape: Shape, b_shape: Shape, trans_b: bool = False) -> Case:
    a, b = dense(a_shape, np.float32), dense(b_shape, np.float32)
    summary = f"{describe(a)} by {describe(b)}{', transposed' if trans_b else ''}"
    query = {"trans_b": int(trans_b)}
    return Case("matmul", summary, {"a": a, "b": b}, query, ("y",), variants(a, b, trans_b), tolerance=1e-5)


def variants(a: np.ndarray, b: np.ndarray, trans_b: bool) -> Iterator[Variant]:
    right = b.mT if trans_b else b
    tensors = torch.from_numpy(a), torch.from_numpy(right)
    result = (*a.shape[:-1], right.shape[-1]), np.float32
    if a.ndim == 2:
        yield openblas_product(a, b, trans_b)
    yield preallocated(NUMPY, "matmul", lambda y: np.matmul(a, right, out=y), result)
    yield preallocated(TORCH, "matmul", lambda y: torch.matmul(*tensors, out=y), result)
    name, node = ("Gemm", "y = Gemm<transB = 1>(a, b)") if trans_b else ("MatMul", "y = MatMul(a, b)")
    yield from onnx_variants(name, node, {"a": a, "b": b}, {"y": a.dtype})


CASES: Mapping[str, Callable[[], Case]] = {
    "matmul_square": partial(matmul, (1024, 1024), (1024, 1024)),
    "matmul_table_1": partial(matmul, (1, 384), (50_000, 384), trans_b=True),
    "matmul_table_32": partial(matmul, (32, 384), (50_000, 384), trans_b=True),
    "matmul_wide_1": partial(matmul, (1, 384), (384, 50_000)),
    "matmul_wide_32": partial(matmul, (32, 384), (384, 50_000)),
    "matmul_tiny_batch": partial(matmul, (100_000, 4, 4), (100_000, 4, 4)),
}
