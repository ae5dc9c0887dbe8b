"""The peers' quickest ways between coordinates and row-major positions, shared by several cases."""

import math

import numpy as np
import torch

from bench.case import Shape

INT64 = np.dtype(np.int64)


def steps(shape: Shape) -> np.ndarray:
    return np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], INT64)


def numpy_ravel(indices: np.ndarray, shape: Shape) -> np.ndarray:
    keys = indices[:, 0].copy()
    for axis in range(1, len(shape)):
        keys *= shape[axis]
        keys += indices[:, axis]
    return keys


def numpy_unravel(keys: np.ndarray, shape: Shape, out: np.ndarray) -> np.ndarray:
    """NumPy's floor division by a scalar is vectorised, while its divmod and remainder are not."""
    for axis in range(len(shape) - 1, 0, -1):
        quotient = keys // shape[axis]
        np.subtract(keys, quotient * shape[axis], out=out[:, axis])
        keys = quotient
    out[:, 0] = keys
    return out


def numpy_divmod(keys: np.ndarray, shape: Shape, out: np.ndarray) -> np.ndarray:
    """Overwrites `keys`."""
    for axis in range(len(shape) - 1, 0, -1):
        np.divmod(keys, shape[axis], out=(keys, out[:, axis]))
    out[:, 0] = keys
    return out


def torch_ravel(indices: torch.Tensor, shape: Shape) -> torch.Tensor:
    keys = indices[:, 0]
    for axis in range(1, len(shape)):
        keys = torch.add(indices[:, axis], keys, alpha=shape[axis], out=keys if axis > 1 else None)
    return keys


def torch_unravel(keys: torch.Tensor, shape: Shape, out: torch.Tensor) -> None:
    for axis in range(len(shape) - 1, 0, -1):
        quotient = torch.div(keys, shape[axis], rounding_mode="trunc")
        torch.sub(keys, quotient, alpha=shape[axis], out=out[:, axis])
        keys = quotient
    out[:, 0] = keys
