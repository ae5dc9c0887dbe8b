"""Jobs with known results, for the kinds that control how their bytes travel."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from cases import Random, assert_results
from daemon import Arrays, Reply, npy_bytes, npz_bytes

from soak.client import request_head


@dataclass(frozen=True)
class Job:
    target: str
    body: bytes
    expected: Arrays

    def request(self) -> bytes:
        return request_head(self.target, len(self.body)) + self.body

    def check(self, reply: Reply) -> str:
        assert_results(reply, self.expected)
        return "200"


def echo(random: Random, size: int) -> Job:
    x = np.frombuffer(random.bytes(size), np.uint8)
    return Job("identity", npy_bytes(x), {"x": x})


def spread(random: Random, size: int) -> Job:
    """A tiny request for a reply of about `size` bytes."""
    x = random.integers(1, 256, 101, np.uint8)
    stride = size // 100
    y = np.zeros(100 * stride + 1, np.uint8)
    y[::stride] = x
    return Job(f"dilate?strides={stride}", npy_bytes(x), {"y": y})


def many_blocks(size: int) -> Job:
    """A small request that unpacks to 30 MB, in tensors of `size` bytes."""
    frames = {f"x{i}": np.full(size, i % 251, np.uint8) for i in range(30_000_000 // size)}
    body = npz_bytes(frames, compressed=True)
    return Job("concat?axis=0", body, {"y": np.concatenate(list(frames.values()))})


@cache
def duplicate_search(count: int) -> Job:
    """Work that takes a while and has a tiny reply: shuffled rows, all different."""
    flat = np.random.default_rng(count).permutation(count)
    indices = np.stack(np.divmod(flat, 1000), axis=1).astype(np.int16)
    body = npz_bytes({"indices": indices, "shape": np.array([2**30, 2**30])})
    return Job("sparse_validate?results=unique,sorted", body, {"unique": np.True_, "sorted": np.False_})
