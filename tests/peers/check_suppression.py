"""non_max_suppression against torchvision and ONNX Runtime."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import torch
import torchvision
from cases import assert_op, seeded

OP = "non_max_suppression"


def random_boxes(random, shape, dtype):
    corners = random.random((*shape, 2)) * 300
    return np.concatenate([corners, corners + random.random((*shape, 2)) * 90], axis=-1).astype(dtype)


def like_torchvision(daemon, random, dtype):
    count, threshold = int(random.integers(4000)), float(random.random())
    boxes, scores = random_boxes(random, (count,), dtype), random.integers(0, 500, count).astype(dtype)
    for array in (boxes, scores):
        array[random.random(array.shape) < 0.002] = np.nan
    kept = torchvision.ops.nms(torch.from_numpy(boxes), torch.from_numpy(scores), threshold).numpy()
    y = np.stack([0 * kept, 0 * kept, kept], axis=1)
    arrays = {"x": boxes[None], "scores": scores[None, None]}
    assert_op(daemon, OP, arrays, {"iou_threshold": threshold}, "npz", {"y": y})


def like_onnx_runtime(daemon, random, centred):
    """Whole coordinates give flat boxes, and overlaps that equal the threshold."""
    batches, classes, count = random.integers(1, (4, 6, 900))
    arrays = {
        "x": random.integers(-2, 12, (batches, count, 4)).astype(np.float32),
        "scores": random.integers(0, 100, (batches, classes, count)).astype(np.float32) / 100,
        "max_output_boxes_per_class": random.integers(0, count + 1, 1),
        "iou_threshold": np.float32(random.integers(0, 11, 1) / 10),
        "score_threshold": np.float32(random.integers(0, 10, 1) / 10),
    }
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 21]>
        check (float[b,n,4] x, float[b,c,n] scores, int64[1] max_output_boxes_per_class,
               float[1] iou_threshold, float[1] score_threshold) => (int64[k,3] y) {{
            y = NonMaxSuppression<center_point_box = {centred}>({", ".join(arrays)})
        }}""")
    (y,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, arrays)
    assert_op(daemon, OP, arrays, {"center_point_box": centred}, "npz", {"y": y})


def checks(daemon):
    for dtype in ("float32", "float64"):
        yield from seeded(like_torchvision, daemon, 8, dtype=dtype)
    for centred in (0, 1):
        yield from seeded(like_onnx_runtime, daemon, 20, centred=centred)
