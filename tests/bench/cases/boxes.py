"""Jobs on a detector's boxes: yolo_boxes and non_max_suppression."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch
import torchvision

from bench.case import Case, Variant
from bench.onnx_peer import onnx_variants

THRESHOLD = 0.5
PHOTO, FRAME, CONFIDENCE, IOU, MAX_BOXES = (1080, 1920), 640, 0.25, 0.45, 300


def scattered_boxes(count: int) -> Case:
    """Of 8,000 such boxes about 2,300 are kept. No two scores are equal."""
    random = np.random.default_rng(0)
    corners, sizes = random.uniform(0, 640, (count, 2)), random.uniform(29, 85, (count, 2))
    boxes = np.concatenate([corners, corners + sizes], axis=1).astype(np.float32)
    scores = (random.permutation(count) / count).astype(np.float32)
    tensors = {"x": boxes[None], "scores": scores[None, None]}
    query = {"iou_threshold": THRESHOLD}
    summary = f"{count:,} float32 boxes"
    return Case("non_max_suppression", summary, tensors, query, ("y",), variants(tensors), is_job=True)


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


def yolo_boxes(classes: int, anchors: int, candidates: int) -> Case:
    """Boxes crowd around a dozen objects, and no two candidates tie."""
    random = np.random.default_rng(0)
    objects = random.uniform([0, 0, 8, 8], [FRAME, FRAME, FRAME / 2, FRAME / 2], (12, 4))
    owners = random.integers(0, len(objects), anchors)
    boxes = objects[owners] * random.normal(1, 0.06, (anchors, 4))
    scores = random.uniform(0, 0.1, (anchors, classes))
    chosen = random.choice(anchors, candidates, replace=False)
    scores[chosen, 7 * owners[chosen] % classes] = np.linspace(0.3, 0.95, candidates)
    output = np.concatenate([boxes, scores], 1).T[None].astype(np.float32, order="C")
    tensors, query = {"output": output}, {"image_size": list(PHOTO)}
    summary, results = f"[1,{4 + classes},{anchors}], {candidates} candidates", ("boxes", "scores", "classes")
    return Case("yolo_boxes", summary, tensors, query, results, yolo_variants(output[0]), 1e-3, is_job=True)


def yolo_variants(rows: np.ndarray) -> Iterator[Variant]:
    sides = np.float32(PHOTO[::-1] * 2)
    scale = sides.max() / FRAME
    margins = (FRAME - sides / scale) / 2

    def by_numpy() -> tuple[np.ndarray, ...]:
        """It finds the class of candidates only, and moves each class to a place of its own."""
        best = rows[4:].max(0)
        above = np.flatnonzero(best > CONFIDENCE)
        found, scores = rows[:, above], best[above]
        classes, halves = found[4:].argmax(0), found[2:4] / 2
        boxes = np.concatenate([found[:2] - halves, found[:2] + halves]).T
        apart = boxes + (classes * 4 * FRAME).astype(np.float32)[:, None]
        kept = torchvision.ops.nms(torch.from_numpy(apart), torch.from_numpy(scores), IOU).numpy()[:MAX_BOXES]
        return (
            np.ascontiguousarray(((boxes[kept] - margins) * scale).clip(0, sides)),
            scores[kept],
            classes[kept],
        )

    yield Variant("torchvision", "NumPy's max, then nms", by_numpy)


CASES: Mapping[str, Callable[[], Case]] = {
    "yolo_boxes": lambda: yolo_boxes(80, 8400, 400),
    "non_max_suppression": lambda: scattered_boxes(8000),
}
