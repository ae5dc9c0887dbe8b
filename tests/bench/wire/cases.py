"""The requests. Both sides get the same bytes at the same path."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import orjson
from peers.daemon import npy_bytes

from bench.inputs import dense

JSON, NPY = "application/json", "application/x-npy"


@dataclass(frozen=True)
class WireCase:
    summary: str
    target: str
    content_type: str
    body: bytes
    connections: int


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


CASES: Mapping[str, Callable[[], WireCase]] = {
    "wire_small": small,
    "wire_json": json_floats,
    "wire_reorg": reorg,
    "wire_image": image,
}
