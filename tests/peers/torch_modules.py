"""Small PyTorch functions of the kind that people put before and after a model, for exporting to ONNX."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
import torchvision
from torch.nn import functional

# A size is a number, or the name of a dynamic axis.
Shape = tuple[int | str, ...]
IMAGES: Shape = ("n", 3, "h", "w")


@dataclass(frozen=True)
class Job:
    function: Callable[..., object]
    shapes: Mapping[str, Shape]
    # The oldest opset for which PyTorch can write it.
    since: int = 9


JOBS: dict[str, Job] = {}


def job(since: int = 9, **shapes: Shape):
    def register(function):
        JOBS[function.__name__] = Job(function, shapes, since)
        return function

    return register


@job(tokens=("n", "t", 8), mask=("n", "t"))
def masked_mean(tokens, mask):
    weights = (mask > 0).to(tokens.dtype).unsqueeze(-1)
    pooled = (tokens * weights).sum(1) / weights.sum(1).clamp(min=1e-9)
    return functional.normalize(pooled, dim=-1)


@job(x=("n", "t", 8))
def standardise(x):
    centred = (x - x.mean(-1, keepdim=True)) / (x.std(-1, keepdim=True) + 1e-5)
    return centred, functional.layer_norm(x, (8,)), x.norm(p=1, dim=1), torch.rsqrt(x * x + 1)


@job(since=11, x=IMAGES)
def pooling(x):
    return (
        functional.avg_pool2d(x, 3, 2, 1),
        functional.max_pool2d(x, 2, ceil_mode=True),
        functional.adaptive_avg_pool2d(x, 1).flatten(1),
        x.amax((2, 3)),
    )


@job(since=10, x=IMAGES)
def normalise_image(x):
    mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    return ((x.flip(1) / 255 - mean.view(1, 3, 1, 1)) / deviation.view(1, 3, 1, 1)).permute(0, 2, 3, 1)


@job(since=11, logits=("n", "t"))
def nucleus(logits):
    probabilities, order = torch.sort(logits.softmax(-1), descending=True)
    beyond = probabilities.cumsum(-1) - probabilities > 0.9
    return torch.zeros_like(logits).scatter(1, order, probabilities.masked_fill(beyond, 0)), order


@job(since=11, logits=("n", "t"))
def log_probabilities(logits):
    logs = logits.log_softmax(-1)
    best = logs.argmax(-1, keepdim=True)
    return logs.gather(1, best), logits.logsumexp(-1), -(logs.exp() * logs).sum(-1), logits.argsort(-1)


@job(since=11, rows=("n", 6))
def boolean_masks(rows):
    keep = (rows[:, 4] > 0) & ~(rows[:, 5] > 1)
    cleaned = rows.clone()
    cleaned[cleaned < -1] = 0
    return rows[keep], torch.nonzero(keep), rows[rows > 0.5], cleaned, keep.any(), keep.sum()


@job(since=11, x=IMAGES)
def interpolation(x):
    return (
        functional.interpolate(x, scale_factor=2, mode="nearest"),
        functional.interpolate(x, size=(17, 23), mode="bilinear"),
        functional.interpolate(x, size=(9, 5), mode="bilinear", align_corners=True),
        functional.interpolate(x, scale_factor=1.5, mode="bicubic"),
    )


@job(since=11, logits=("n", 5, "h", "w"), image=("n", 3, "t", "u"))
def mask_at_image_size(logits, image):
    return functional.interpolate(logits, size=image.shape[2:], mode="bilinear").argmax(1).to(torch.int32)


@job(since=11, heat=IMAGES)
def heat_map_peaks(heat):
    scores = heat.sigmoid()
    peaks = scores * (functional.max_pool2d(scores, 3, 1, 1) == scores)
    best, places = peaks.flatten(2).topk(1)
    width = heat.shape[3]
    return best, places % width, torch.div(places, width, rounding_mode="floor")


@job(since=11, rows=("n", 5))
def suppression(rows):
    centres, sizes, scores = rows.split((2, 2, 1), 1)
    boxes = torch.cat((centres - sizes.exp(), centres + sizes.exp()), 1)
    kept = torchvision.ops.nms(boxes, scores.squeeze(1).sigmoid(), 0.45)
    return boxes[kept], kept


@job(queries=("n", 8), table=("t", 8))
def similarity(queries, table):
    return queries @ table.T, functional.linear(queries, torch.eye(8)[:3], torch.ones(3))


@job(since=11, x=IMAGES)
def pad_and_crop(x):
    padded = functional.pad(x, (1, 2, 2, 1), mode="reflect")
    return (
        functional.pad(padded[:, :, 1:-1, ::2], (0, 1), value=0.5),
        torch.stack((x, -x), -1),
        x.repeat(1, 2, 1, 1),
    )


@job(since=11, x=("n", "t"))
def activations(x):
    curves = functional.gelu(x), functional.silu(x), functional.softplus(x), functional.leaky_relu(x, 0.2)
    hard = functional.hardswish(x), functional.hardsigmoid(x), functional.gelu(x, approximate="tanh")
    return (
        *curves,
        *hard,
        (x * 4).round().clamp(-3, 3).to(torch.int64),
        torch.where(x > 0, x.abs().log1p(), x**2),
    )


@job(since=16, x=IMAGES, theta=("n", 2, 3))
def warp(x, theta):
    columns, rows = torch.meshgrid(torch.linspace(-1, 1, 7), torch.linspace(-1, 1, 6), indexing="xy")
    places = torch.stack((columns, rows, torch.ones_like(rows)), -1)
    return functional.grid_sample(x, places @ theta.transpose(1, 2)[:, None], align_corners=False)
