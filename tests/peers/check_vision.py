"""The resampling and pooling ops against PyTorch, torchvision and ONNX Runtime, at seeded random sizes."""

import numpy as np
import onnx.parser
import onnxruntime
import torch
import torchvision
from cases import assert_same, seeded
from torch.nn import functional

# The peers round coordinates to the dtype of the data.
TOLERANCES = {"float32": 5e-5, "float64": 1e-11}
LINEAR = {1: "linear", 2: "bilinear", 3: "trilinear"}


def sizes(random, count, low, high):
    return [int(size) for size in random.integers(low, high + 1, count)]


def flip(random):
    return bool(random.integers(2))


def images(random, axes, shortest=1):
    shape = sizes(random, 2, 1, 3) + sizes(random, axes, shortest, 40 if axes < 3 else 12)
    return random.random(shape).astype(random.choice(list(TOLERANCES)))


def assert_close(actual, expected):
    tolerance = TOLERANCES[actual.dtype.name]
    np.testing.assert_allclose(actual, np.asarray(expected), rtol=0, atol=tolerance, strict=True)


def resize(daemon, random, axes, mode, antialias=False):
    x = images(random, axes)
    size = sizes(random, axes, 2 if antialias else 1, 60)
    aligns = not antialias and flip(random)
    query = {"axes": list(range(2, 2 + axes)), "sizes": size, "mode": mode}
    query["coordinate_transformation_mode"] = "align_corners" if aligns else "half_pixel"
    if antialias:
        query |= {"antialias": 1, "exclude_outside": 1, "cubic_coeff_a": -0.5}
    theirs = "bicubic" if mode == "cubic" else LINEAR[axes]
    expected = functional.interpolate(torch.from_numpy(x), size, None, theirs, aligns, antialias=antialias)
    assert_close(daemon.call("resize", {"x": x}, query).array(), expected)


def resize_by_float32_scales(daemon, random, mode):
    """Lengths and coordinates that would be whole but for the rounding of the scale."""
    x = random.random([1, 2, *(10 * size for size in sizes(random, 2, 1, 4))], np.float32)
    arrays = {"x": x, "scales": np.float32([1, 1, *random.choice([0.3, 0.5, 0.7, 1.1, 1.5, 2, 3], 2)])}
    query = {"mode": mode, "nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
    attributes = ", ".join(f'{name} = "{word}"' for name, word in query.items())
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]>'
        "resize (float[N,C,H,W] x, float[4] scales) => (float[N,C,?,?] y)"
        f"{{ y = Resize<{attributes}>(x, , scales) }}"
    )
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, arrays)
    assert_close(daemon.call("resize", arrays, query).array(), expected)


def pool(daemon, random, axes):
    x = images(random, axes, shortest=7)
    kernel, strides, dilations = (sizes(random, axes, 1, high) for high in (4, 3, 2))
    pads = [int(random.integers(size // 2 + 1)) for size in kernel]
    rounds_up, counts_pads = flip(random), flip(random)
    query = {"kernel_shape": kernel, "strides": strides, "pads": pads * 2, "ceil_mode": int(rounds_up)}
    window = (torch.from_numpy(x), kernel, strides, pads)

    ours = daemon.call("max_pool", {"x": x}, {**query, "dilations": dilations, "return_indices": 1}).arrays()
    y, indices = getattr(functional, f"max_pool{axes}d")(*window, dilations, rounds_up, return_indices=True)
    channels = np.arange(0, x.size, x[0, 0].size).reshape(x.shape[:2] + (1,) * axes)
    assert_same(ours["y"], y.numpy())
    assert_same(ours["indices"], indices.numpy() + channels)

    mean = daemon.call("average_pool", {"x": x}, {**query, "count_include_pad": int(counts_pads)}).array()
    assert_close(mean, getattr(functional, f"avg_pool{axes}d")(*window, rounds_up, counts_pads))


def warp(daemon, random, axes, mode, padding):
    x = images(random, axes)
    theta = random.normal(size=(len(x), axes, axes + 1)).astype(x.dtype)
    size, aligns = [*x.shape[:2], *sizes(random, axes, 2, 20)], flip(random)
    grid = daemon.call("affine_grid", {"x": theta}, {"size": size, "align_corners": int(aligns)}).array()
    assert_close(grid, functional.affine_grid(torch.from_numpy(theta), size, aligns))
    query = {"mode": mode, "padding_mode": padding, "align_corners": int(aligns)}
    theirs = mode if mode == "nearest" else f"bi{mode}"
    expected = functional.grid_sample(torch.from_numpy(x), torch.tensor(grid), theirs, padding, aligns)
    assert_close(daemon.call("grid_sample", {"x": x, "grid": grid}, query).array(), expected)


def roi_align(daemon, random):
    x = images(random, 2)
    corners = random.uniform(-10, 60, (9, 2))
    rois = np.hstack([corners, corners + random.uniform(0, 50, (9, 2))]).astype(x.dtype)
    batch = random.integers(len(x), size=9)
    (height, width), ratio, aligned = sizes(random, 2, 1, 8), int(random.integers(4)), flip(random)
    query = {"output_height": height, "output_width": width, "sampling_ratio": ratio, "spatial_scale": 0.5}
    query["coordinate_transformation_mode"] = "half_pixel" if aligned else "output_half_pixel"
    boxes = torch.from_numpy(np.column_stack([batch, rois]).astype(x.dtype))
    expected = torchvision.ops.roi_align(torch.from_numpy(x), boxes, (height, width), 0.5, ratio, aligned)
    assert_close(
        daemon.call("roi_align", {"x": x, "rois": rois, "batch_indices": batch}, query).array(), expected
    )


def checks(daemon):
    for axes in (1, 2, 3):
        yield from seeded(resize, daemon, 12, axes=axes, mode="linear")
        yield from seeded(pool, daemon, 20, axes=axes)
    yield from seeded(resize, daemon, 12, axes=2, mode="cubic")
    for mode in ("linear", "cubic"):
        yield from seeded(resize, daemon, 12, axes=2, mode=mode, antialias=True)
    for mode in ("nearest", "linear"):
        yield from seeded(resize_by_float32_scales, daemon, 12, mode=mode)
    for axes, mode in ((2, "linear"), (2, "nearest"), (2, "cubic"), (3, "linear"), (3, "nearest")):
        for padding in ("zeros", "border", "reflection"):
            yield from seeded(warp, daemon, 4, axes=axes, mode=mode, padding=padding)
    yield from seeded(roi_align, daemon, 30)
