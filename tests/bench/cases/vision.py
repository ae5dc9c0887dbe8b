"""Resampling and pooling."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch
from torch.nn import functional

from bench.case import TORCH, Case, Shape, Variant, preallocated
from bench.inputs import commas, dense, describe
from bench.onnx_peer import onnx_variants

# The peers round coordinates to float32.
TOLERANCE = 1e-3


def torch_variants(
    name: str, x: np.ndarray, run: Callable[[torch.Tensor], torch.Tensor]
) -> Iterator[Variant]:
    """PyTorch's vector kernels for images want channels last, which may pay for the two conversions."""
    tensor = torch.from_numpy(x)
    yield Variant(TORCH, name, lambda: run(tensor))
    yield Variant(
        TORCH,
        f"{name}, channels last",
        lambda: run(tensor.contiguous(memory_format=torch.channels_last)).contiguous(),
    )


def resize(shape: Shape, size: Shape) -> Case:
    x = dense(shape, np.float32)
    sizes = (*shape[:2], *size)

    def variants() -> Iterator[Variant]:
        def fill(y: torch.Tensor) -> None:
            torch.ops.aten.upsample_bilinear2d.out(torch.from_numpy(x), size, False, out=y)

        yield from torch_variants(
            "interpolate", x, lambda t: functional.interpolate(t, size, mode="bilinear")
        )
        yield preallocated(TORCH, "upsample_bilinear2d", fill, (sizes, x.dtype))
        node = 'y = Resize<mode = "linear">(x, , , sizes)'
        yield from onnx_variants("Resize", node, {"x": x}, {"y": x.dtype}, sizes=sizes)

    summary = f"{describe(x)} to {commas(size)}, bilinear"
    return Case(
        "resize", summary, {"x": x}, {"sizes": sizes, "mode": "linear"}, ("y",), variants(), TOLERANCE
    )


def max_pool(shape: Shape) -> Case:
    x = dense(shape, np.float32)
    query = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}

    def variants() -> Iterator[Variant]:
        yield from torch_variants("max_pool2d", x, lambda t: functional.max_pool2d(t, 3, 2, 1))
        attributes = ", ".join(f"{name} = {value}" for name, value in query.items())
        yield from onnx_variants("MaxPool", f"y = MaxPool<{attributes}>(x)", {"x": x}, {"y": x.dtype})

    return Case("max_pool", f"{describe(x)}, 3 by 3, stride 2", {"x": x}, query, ("y",), variants())


def grid_sample(shape: Shape) -> Case:
    """A rotation that stays inside the image, so that no result is near 0 and a relative tolerance holds."""
    x = dense(shape, np.float32)
    theta = torch.tensor([[0.7, -0.25, 0], [0.25, 0.7, 0]]).expand(shape[0], 2, 3)
    grid = functional.affine_grid(theta, list(shape), align_corners=False)
    tensors = {"x": x, "grid": grid.numpy()}

    def variants() -> Iterator[Variant]:
        yield from torch_variants(
            "grid_sample", x, lambda t: functional.grid_sample(t, grid, align_corners=False)
        )
        yield from onnx_variants("GridSample", "y = GridSample(x, grid)", tensors, {"y": x.dtype})

    return Case(
        "grid_sample", f"{describe(x)}, rotated, bilinear", tensors, {}, ("y",), variants(), TOLERANCE
    )


CASES: Mapping[str, Callable[[], Case]] = {
    "resize_bilinear": lambda: resize((1, 21, 128, 128), (720, 1280)),
    "max_pool": lambda: max_pool((16, 64, 112, 112)),
    "grid_sample": lambda: grid_sample((8, 3, 512, 512)),
}
