"""What a benchmark case is: one request to tensord, and the peers' ways to the same results."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt
import torch

NUMPY, SCIPY, TORCH, ONNX, DARKNET = "NumPy", "SciPy", "PyTorch", "ONNX Runtime", "Darknet"

Shape = tuple[int, ...]
Array = np.ndarray | torch.Tensor
Results = Array | tuple[Array, ...]


@dataclass(frozen=True)
class Variant:
    """One way for a peer to do the job. `run` returns row-major arrays in the order of `Case.results`.

    `judge` is for a peer that does the job by another method. It gets a result's name, the peer's array and
    tensord's, and says what is wrong, or None.
    """

    peer: str
    name: str
    run: Callable[[], Results]
    judge: Callable[[str, np.ndarray, np.ndarray], str | None] | None = None


@dataclass(frozen=True)
class Case:
    """`variants` is consumed once; as a generator it sets each variant up only when its turn comes.

    `tolerance` is the relative error allowed in float results, for ops that peers round differently.
    `yardstick` starts the names of some variants, the fastest of which gets a ratio of its own.
    A whole job counts tensord's `decode` too. `body` stands for the tensors, and `files` are served beside
    the shipped pipelines.
    """

    op: str
    summary: str
    tensors: Mapping[str, np.ndarray]
    query: Mapping[str, object]
    results: tuple[str, ...]
    variants: Iterable[Variant]
    tolerance: float = 0.0
    yardstick: str = ""
    is_job: bool = False
    body: bytes | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)


# A generator, so that only one point of a sweep is in memory at a time.
Points = Iterable[Case]


def preallocated(
    peer: str, name: str, fill: Callable[..., object], *outputs: tuple[Shape, npt.DTypeLike]
) -> Variant:
    """A variant that calls `fill(*buffers)` on buffers kept between runs (tensors for PyTorch)."""
    buffers = tuple(garbage(shape, dtype) for shape, dtype in outputs)
    arguments = tuple(map(torch.from_numpy, buffers)) if peer == TORCH else buffers

    def run() -> Results:
        fill(*arguments)
        return buffers

    return Variant(peer, f"{name}, preallocated", run)


def fresh_and_preallocated(
    peer: str, name: str, fill: Callable[..., object], *outputs: tuple[Shape, npt.DTypeLike]
) -> Iterable[Variant]:
    """The same code twice: into new arrays on every run, and into arrays kept between runs."""

    def run() -> Results:
        buffers = tuple(np.empty(shape, dtype) for shape, dtype in outputs)
        fill(*(map(torch.from_numpy, buffers) if peer == TORCH else buffers))
        return buffers

    yield Variant(peer, name, run)
    yield preallocated(peer, name, fill, *outputs)


def garbage(shape: Shape, dtype: npt.DTypeLike) -> np.ndarray:
    """An array that is not zeroed, so that a variant which skips part of its output fails the check."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8).fill(0xA5)
    return array
