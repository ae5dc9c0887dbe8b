"""A client's region of shared memory, and inference requests that name it."""

import json
import mmap
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PREFIX = "/tensord-region-"


@dataclass(frozen=True)
class Region:
    name: str
    descriptor: int
    memory: mmap.mmap

    def request(self, datatype: str, shape: tuple[int, ...], **parameters: object) -> bytes:
        """`x` is the first half of the region, and `y` goes to the second."""
        half = len(self.memory) // 2
        span = {"shared_memory_region": self.name, "shared_memory_byte_size": half}
        x = {"name": "x", "datatype": datatype, "shape": shape, "parameters": span}
        y = {"name": "y", "parameters": {**span, "shared_memory_offset": half}}
        return json.dumps({"inputs": [x], "outputs": [y], "parameters": parameters}).encode()


@contextmanager
def registered(post: Callable[[str, bytes], Any], size: int) -> Iterator[Region]:
    """`post` takes a path and a body, and gives a Reply."""
    with tempfile.NamedTemporaryFile(dir="/dev/shm", prefix=PREFIX[1:]) as file:
        file.truncate(size)
        name = Path(file.name).name
        route = f"/v2/systemsharedmemory/region/{name}"
        post(f"{route}/register", json.dumps({"key": f"/{name}", "byte_size": size}).encode()).checked()
        try:
            yield Region(name, file.fileno(), mmap.mmap(file.fileno(), size))
        finally:
            post(f"{route}/unregister", b"").checked()
