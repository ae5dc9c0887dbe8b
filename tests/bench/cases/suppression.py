"""non_max_suppression."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch
import torchvision

from bench.case import Case, Variant
from bench.onnx_peer import onnx_variants

THRESHOLD = 0.5


def scattered_boxes(count: int) -> Case:
    """Of 8,000 such boxes about 2,300 are kept. No two scores are equal."""
    random = np.random.default_rng(0)
    corners, sizes = random.uniform(0, 640, (count, 2)), random.uniform(29, 85, (count, 2))
    boxes = np.concatenate([corners, corners + sizes], axis=1).astype(np.float32)
    scores = (random.permutation(count) / count).astype(np.float32)
    tensors = {"x": boxes[None], "scores": scores[None, None]}
    query = {"iou_threshold": THRESHOLD}
    return Case("non_max_suppression", f"{count:,} float32 boxes", tensors, query, ("y",), variants(tensors))


def variants(tensors: Mapping[str, np.ndarray]) -> Iterator[Variant]:
    boxes, scores = torch.from_numpy(tensors["x"][0]), torch.from_numpy(tensors["scores"][0, 0])

    def by_torchvision() -> torch.Tensor:
        return torch.nn.functional.pad(torchvision.ops.nms(boxes, scores, THRESHOLD)[:, None], (2, 0))

    yield Variant("torchvision", "nms", by_torchvision)
    yield from onnx_variants(
        "NonMaxSuppression",
        "y = NonMaxSuppression(x, scores, limit, threshold)",
        tensors,
        {"y": np.dtype(np.int64)},
        limit=[len(boxes)],
        threshold=np.float32([THRESHOLD]),
    )


CASES: Mapping[str, Callable[[], Case]] = {"non_max_suppression": lambda: scattered_boxes(8000)}
