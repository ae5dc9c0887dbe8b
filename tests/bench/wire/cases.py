"""The requests. Both sides get the same bytes at the same path."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import orjson
from peers.daemon import npy_bytes
from peers.growth import photo_file

from bench.cases.photos import FILTERED, FULL_HD, ROUNDED, SAME
from bench.inputs import dense
from bench.measure import difference

JSON, NPY, JPEG = "application/json", "application/x-npy", "image/jpeg"
CLASSIFY = {
    "arguments": [{"name": "image", "dtype": "image"}],
    "constants": {"labels": "labels.txt"},
    "steps": [
        {"name": "pixels", "pipeline": "imagenet_input", "args": {"image": "$image"}},
        {"name": "net", "model": "instant", "args": {"input": "$pixels"}, "outputs": ["logits"]},
        {"pipeline": "top_classes", "args": {"logits": "$net.logits", "labels": "$labels"}},
    ],
}

# Given a result's name, the peer's array and tensord's, it says what is wrong, if anything.
Judge = Callable[[str, np.ndarray, np.ndarray], str | None]


def close_to(tolerance: float) -> Judge:
    def judge(_: str, theirs: np.ndarray, ours: np.ndarray) -> str | None:
        if ours.dtype == object:
            return None if np.array_equal(theirs, ours) else f"is {theirs}, but tensord's is {ours}"
        return difference(theirs, ours, tolerance)

    return judge


@dataclass(frozen=True)
class WireCase:
    summary: str
    target: str
    content_type: str
    body: bytes
    connections: int
    # The libraries that the peer is tried with, and how near each must come.
    libraries: Mapping[str, Judge] = field(default_factory=lambda: {"NumPy": close_to(0)})
    # For tensord's folder, beside the shipped pipelines.
    files: Mapping[str, bytes] = field(default_factory=dict)
    calls_model: bool = False


def small() -> WireCase:
    body = b"[[0,1,0,2],[3,0,0,0],[0,0,4,0],[5,0,0,6]]"
    return WireCase("argwhere of a 4x4 JSON array", "/v1/ops/argwhere", JSON, body, connections=32)


def json_floats() -> WireCase:
    data = np.random.default_rng(1).standard_normal(1_000_000, np.float32)
    body = orjson.dumps({"dtype": "float32", "data": data}, option=orjson.OPT_SERIALIZE_NUMPY)
    return WireCase("identity of a million float32 as JSON", "/v1/ops/identity", JSON, body, connections=1)


def reorg() -> WireCase:
    body = npy_bytes(dense((4, 64, 128, 128), np.float32))
    return WireCase("reorg of a 16 MiB .npy", "/v1/ops/reorg?stride=2", NPY, body, connections=1)


def image() -> WireCase:
    body = npy_bytes(np.random.default_rng(1).integers(0, 256, (1080, 1920, 3), np.uint8))
    return WireCase("image_to_nchw of a 1080p .npy", "/v1/ops/image_to_nchw", NPY, body, connections=4)


def jpeg() -> WireCase:
    libraries = {"torchvision": ROUNDED, "OpenCV": FILTERED, "libvips": FILTERED, "Pillow": SAME}
    target = "/v1/ops/imagenet_input?format=npy"
    return WireCase("imagenet_input of a 1080p JPEG", target, JPEG, photo_file(*FULL_HD), 4, libraries)


def labels() -> WireCase:
    tolerances = {"torchvision": 0.02, "OpenCV": 0.1, "libvips": 0.1, "Pillow": 0.001}
    libraries = {library: close_to(tolerance) for library, tolerance in tolerances.items()}
    names = "".join(f"class {number}\n" for number in range(1000))
    files = {"classify.json": orjson.dumps(CLASSIFY), "labels.txt": names.encode()}
    summary, target = "a 500x375 JPEG to labels, by an instant model", "/v1/ops/classify?format=json"
    return WireCase(summary, target, JPEG, photo_file(375, 500), 16, libraries, files, calls_model=True)


CASES: Mapping[str, Callable[[], WireCase]] = {
    "wire_small": small,
    "wire_json": json_floats,
    "wire_reorg": reorg,
    "wire_image": image,
    "wire_jpeg": jpeg,
    "wire_labels": labels,
}
