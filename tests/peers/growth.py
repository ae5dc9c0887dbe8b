"""What photos cost the daemon in CPU time and in memory, for the check and the benchmark of their growth."""

import base64
import io
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

ONE_MEGAPIXEL, TEN_MEGAPIXELS = (864, 1152), (2736, 3648)


@cache
def photo(height: int, width: int, seed: int = 0) -> Image.Image:
    """Noise at every scale, mostly in the brightness. As a JPEG it takes 1.7 bits a pixel, like a photo."""
    random = np.random.default_rng(seed)
    total = np.full((height, width, 3), 128, np.float32)
    for cell, strength in ((256, 45), (64, 25), (16, 14), (4, 7), (2, 4)):
        size = (height // cell + 2, width // cell + 2)
        layer = random.normal(128, 30, (*size, 1)) + random.normal(0, 12 if cell > 4 else 2, (*size, 3))
        layer = Image.fromarray(layer.clip(0, 255).astype(np.uint8)).resize((width, height), Image.BICUBIC)
        total += (np.asarray(layer, np.float32) - 128) * (strength / 30)
    return Image.fromarray(total.clip(0, 255).astype(np.uint8))


@cache
def photo_file(height: int, width: int, kind: str = "JPEG") -> bytes:
    options = {"JPEG": {"quality": 90}, "PNG": {"compress_level": 1}, "WEBP": {"method": 0}}[kind]
    file = io.BytesIO()
    photo(height, width).save(file, kind, **options)
    return file.getvalue()


def batch_body(file: bytes, count: int) -> bytes:
    return json.dumps({"x": [{"b64": base64.b64encode(file).decode()}] * count}).encode()


@dataclass(frozen=True)
class Usage:
    cpu_milliseconds: float
    peak_mebibytes: float


def usage_of(pid: int) -> Usage:
    """Since the process began. The scheduler's own count is exact, where /proc/PID/stat counts ticks."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    nanoseconds = sum(int(thread.read_text().split()[0]) for thread in threads)
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return Usage(nanoseconds / 1e6, int(peak) / 1024)


def cost(daemon, op: str, body: bytes, query: dict[str, object], runs: int) -> Usage:
    """The least CPU time of a call, and how far the first call raises the peak of a fresh daemon."""
    daemon.post("identity", b"[1]").checked()
    marks = [usage_of(daemon.process.pid)]
    for _ in range(runs):
        daemon.post(op, body, {**query, "format": "npy"}).checked()
        marks.append(usage_of(daemon.process.pid))
    times = np.diff([mark.cpu_milliseconds for mark in marks])
    return Usage(float(times.min()), marks[1].peak_mebibytes - marks[0].peak_mebibytes)


# An op, its query, and the smaller and the ten times larger request as (size, images).
STEPS = [
    ("decode_image", {}, (ONE_MEGAPIXEL, 1), (TEN_MEGAPIXELS, 1)),
    ("resize_image", {"size": 256}, (ONE_MEGAPIXEL, 1), (TEN_MEGAPIXELS, 1)),
    ("resize_image", {"size": 256}, (ONE_MEGAPIXEL, 1), (ONE_MEGAPIXEL, 10)),
]
