"""Jobs in which the planner fuses a producer with its consumer, each as a recipe and as an ONNX graph."""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import torch
from torch.nn.functional import interpolate

from bench.case import NUMPY, TORCH, Case, Results, Variant
from bench.onnx_peer import build_model, onnx_variants
from bench.openblas import openblas_product

CLASSES, SIDE, SIZE = 150, 128, (1080, 1920)
QUERIES, ROWS, WIDTH, K = 32, 50_000, 384, 10

MASK_NODES = """
    large = Resize<mode = "linear">(logits, "", "", sizes)
    mask = ArgMax<axis = 1, keepdims = 0>(large)
"""
NEAREST_NODES = """
    products = MatMul(queries, columns)
    scores, indices = TopK(products, k)
"""
NEAREST_OUTPUTS = {"scores": np.dtype(np.float32), "indices": np.dtype(np.int64)}


def random_logits(is_smooth: bool) -> np.ndarray:
    """Smooth logits are blobs about 8 elements wide with a little noise, and every class wins somewhere."""
    random = np.random.default_rng(1)
    noise = random.standard_normal((1, CLASSES, SIDE, SIDE), np.float32)
    if not is_smooth:
        return noise
    coarse = torch.from_numpy(random.standard_normal((1, CLASSES, SIDE // 8, SIDE // 8), np.float32))
    return 4 * interpolate(coarse, (SIDE, SIDE), mode="bicubic").numpy() + np.float32(0.2) * noise


def judge_mask(name: str, theirs: np.ndarray, ours: np.ndarray) -> str | None:
    """Peers round the interpolation differently, which moves a few near ties."""
    if (theirs.dtype, theirs.shape) != (ours.dtype, ours.shape):
        return f"is {theirs.dtype} {theirs.shape}, but tensord's is {ours.dtype} {ours.shape}"
    moved = np.count_nonzero(theirs != ours) if name == "mask" else np.abs(theirs - ours).sum() // 2
    return f"differs in {moved} pixels" if moved > 50 else None


def mask_variants(logits: np.ndarray, finish: Callable[[torch.Tensor], Results]) -> Iterator[Variant]:
    planes = torch.from_numpy(logits)

    def whole(layout: torch.memory_format) -> Results:
        large = interpolate(planes.contiguous(memory_format=layout), SIZE, mode="bilinear")
        return finish(large.max(1).indices)

    for name, layout in ("planes", torch.contiguous_format), ("channels last", torch.channels_last):
        yield Variant(TORCH, f"interpolate and max, {name}", partial(whole, layout), judge_mask)


def mask_and_areas(best: torch.Tensor) -> Results:
    return best[0].int(), torch.bincount(best.view(-1), minlength=CLASSES)


def segmentation_mask(is_smooth: bool) -> Case:
    logits = random_logits(is_smooth)
    summary = f"{'smooth' if is_smooth else 'pure noise'} float32 [1,{CLASSES},{SIDE},{SIDE}] to 1080p"
    query = {"size": ",".join(map(str, SIZE))}
    variants = mask_variants(logits, mask_and_areas)
    return Case(
        "segmentation_mask", summary, {"logits": logits}, query, ("mask", "areas"), variants, is_job=True
    )


def segmentation_graph() -> Case:
    inputs, outputs = {"logits": random_logits(is_smooth=True)}, {"mask": np.dtype(np.int64)}
    sizes = np.array([1, CLASSES, *SIZE])

    def variants() -> Iterator[Variant]:
        yield from mask_variants(inputs["logits"], lambda best: best)
        each = next(onnx_variants("Resize and ArgMax", MASK_NODES, inputs, outputs, sizes=sizes))
        yield Variant(each.peer, each.name, each.run, judge_mask)

    files = {"graph.onnx": build_model(MASK_NODES, inputs, outputs, {"sizes": sizes}).SerializeToString()}
    summary = f"Resize and ArgMax, smooth float32 [1,{CLASSES},{SIDE},{SIDE}] to 1080p"
    return Case("graph", summary, inputs, {}, ("mask",), variants(), is_job=True, files=files)


def unit_vectors(seed: int, count: int) -> np.ndarray:
    vectors = np.random.default_rng(seed).standard_normal((count, WIDTH), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def nearest_variants(queries: np.ndarray, table: np.ndarray) -> Iterator[Variant]:
    def best_of(multiply: Callable[[], Results]) -> Results:
        return tuple(torch.topk(torch.from_numpy(multiply()[0]), K))

    blas = openblas_product(queries, table, trans_b=True)
    yield Variant(blas.peer, f"{blas.name}, torch.topk", partial(best_of, blas.run))
    products = np.empty((len(queries), ROWS), np.float32)
    by_numpy = partial(best_of, lambda: (np.matmul(queries, table.T, out=products),))
    yield Variant(NUMPY, "matmul, preallocated, torch.topk", by_numpy)
    left, right, out = map(torch.from_numpy, (queries, table.T, products))
    yield Variant(TORCH, "matmul, preallocated, topk", lambda: tuple(torch.mm(left, right, out=out).topk(K)))
    inputs = {"queries": queries}
    yield from onnx_variants(
        "MatMul and TopK", NEAREST_NODES, inputs, NEAREST_OUTPUTS, columns=table.T, k=[K]
    )


def nearest(count: int, is_graph: bool) -> Case:
    queries, table = unit_vectors(1, count), unit_vectors(2, ROWS)
    inputs = {"queries": queries}
    if is_graph:
        model = build_model(NEAREST_NODES, inputs, NEAREST_OUTPUTS, {"columns": table.T, "k": [K]})
        files = {"search.onnx": model.SerializeToString()}
    else:
        definition = {
            "arguments": ["queries"],
            "constants": {"table": "table.npy"},
            "steps": [{"pipeline": "nearest", "args": {"queries": "$queries", "table": "$table", "k": K}}],
        }
        saved = io.BytesIO()
        np.save(saved, table)
        files = {"search.json": json.dumps(definition).encode(), "table.npy": saved.getvalue()}
    summary = (
        f"{'MatMul and TopK, ' if is_graph else ''}the best {K} for {count} in a constant [{ROWS},{WIDTH}]"
    )
    variants = nearest_variants(queries, table)
    return Case(
        "search", summary, inputs, {}, ("scores", "indices"), variants, 1e-5, is_job=True, files=files
    )


CASES: Mapping[str, Callable[[], Case]] = {
    "segmentation_mask": partial(segmentation_mask, is_smooth=True),
    "segmentation_mask_noise": partial(segmentation_mask, is_smooth=False),
    "segmentation_mask_onnx": segmentation_graph,
    "nearest": partial(nearest, QUERIES, is_graph=False),
    "nearest_onnx": partial(nearest, QUERIES, is_graph=True),
}
