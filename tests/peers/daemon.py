"""Starts the real daemon and calls it with NumPy arrays. The peer checks and the benchmarks share it.

with Daemon("build/tensord", "--simd", "off") as daemon:
    reply = daemon.call("dilate", {"x": x}, {"strides": (2, 2)})
    reply.arrays()["y"], reply.timing()["compute"]
"""

from __future__ import annotations

import http.client
import io
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

import ml_dtypes
import numpy as np
import safetensors

Arrays = Mapping[str, np.ndarray]
Query = Mapping[str, object]

SHIPPED_PIPELINES = Path(__file__).parents[2] / "config" / "pipelines"
START_SECONDS = 20
REPLY_SECONDS = 120
KEEP_SECONDS = 30
LISTENING = re.compile(r"listening on http://(\S+):(\d+)\s")


def dtype_named(name: str) -> np.dtype:
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


def npy_bytes(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz_bytes(arrays: Arrays, *, compressed: bool = False) -> bytes:
    file = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(file, **arrays)
    return file.getvalue()


def raw_headers(array: np.ndarray) -> dict[str, str]:
    return {"Tensor-Dtype": array.dtype.name, "Tensor-Shape": ",".join(map(str, array.shape)) or "[]"}


def json_tensor(array: np.ndarray) -> dict[str, Any]:
    data = array if array.dtype.kind in "biu" else array.astype(np.float64)
    return {"dtype": array.dtype.name, "shape": array.shape, "data": data.tolist()}


def json_bytes(arrays: Arrays) -> bytes:
    return json.dumps({name: json_tensor(array) for name, array in arrays.items()}).encode()


def array_of_json(tensor: Mapping[str, Any]) -> np.ndarray:
    data = np.array(tensor["data"], dtype=object)
    if tensor["dtype"] == "string":
        return data.reshape(tensor["shape"])
    dtype = dtype_named(tensor["dtype"])
    if dtype.kind not in "biu":
        data = data.astype(np.float64)
    return data.astype(dtype).reshape(tensor["shape"])


def arrays_of_safetensors(file: bytes) -> dict[str, np.ndarray]:
    """safetensors.numpy.load, which lacks bfloat16."""
    kinds = {"BOOL": "bool", "I": "int", "U": "uint", "F": "float", "BF": "bfloat"}
    # The library checks the file, but forgets the header's order.
    tensors = dict(safetensors.deserialize(file))
    arrays = {}
    for name in json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")]):
        tensor = tensors[name]
        dtype = dtype_named(re.sub("[A-Z]+", lambda kind: kinds[kind[0]], tensor["dtype"]))
        arrays[name] = np.frombuffer(tensor["data"], dtype).reshape(tensor["shape"])
    return arrays


def query_text(query: Query) -> str:
    def text(value: object) -> str:
        if isinstance(value, list | tuple):
            return ",".join(map(str, value)) or "[]"
        return str(value)

    return urlencode({key: text(value) for key, value in query.items()}, safe=",@")


class RefusedError(Exception):
    """The daemon answered with an error where results were wanted."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def checked(self) -> Self:
        if self.status != http.HTTPStatus.OK:
            raise RefusedError(f"{self.status} {self.body.decode(errors='replace').strip()}")
        return self

    def timing(self) -> dict[str, float]:
        """The milliseconds of each phase in Server-Timing."""
        phases = re.findall(r"(\w+);\s*dur=([\d.]+)", self.checked().headers["Server-Timing"])
        return {phase: float(duration) for phase, duration in phases}

    def arrays(self) -> dict[str, np.ndarray]:
        """The results by name. The one tensor of an npy or raw reply has the name ""."""
        match self.checked().headers.get_content_type():
            case "application/json":
                return {name: array_of_json(tensor) for name, tensor in json.loads(self.body).items()}
            case "application/x-npy":
                return {"": np.load(io.BytesIO(self.body))}
            case "application/x-npz":
                return dict(np.load(io.BytesIO(self.body)))
            case "application/x-safetensors":
                return arrays_of_safetensors(self.body)
            case "application/octet-stream":
                shape = [int(size) for size in re.findall(r"\d+", self.headers["Tensor-Shape"])]
                dtype = dtype_named(self.headers["Tensor-Dtype"])
                return {"": np.frombuffer(self.body, dtype).reshape(shape)}
            case other:
                raise ValueError(f"no reader for a reply of type {other}")

    def array(self) -> np.ndarray:
        """The only result."""
        (array,) = self.arrays().values()
        return array


class Daemon:
    """A daemon on a free loopback port, for the length of a `with` block."""

    def __init__(self, program: str | Path, *flags: str) -> None:
        self.command = [str(program), "--port", "0", "--log-level", "warn", *flags]

    def __enter__(self) -> Self:
        # A file, since a pipe that nobody reads would fill up.
        self._log = tempfile.NamedTemporaryFile(prefix="tensord-", suffix=".log")
        self.process = subprocess.Popen(self.command, stderr=self._log)
        try:
            self.host, self.port = self._wait_for_address()
        except BaseException:
            self._stop()
            raise
        self._connection = http.client.HTTPConnection(self.host, self.port, timeout=REPLY_SECONDS)
        self._last_used = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        log = self._stop()
        if self.process.returncode != 0:
            raise RuntimeError(f"the daemon ended with status {self.process.returncode}:\n{log}")

    def log(self) -> str:
        return Path(self._log.name).read_text(errors="replace")

    def post(
        self, op: str, body: bytes, query: Query | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        target = f"/v1/ops/{op}?{query_text(query)}" if query else f"/v1/ops/{op}"
        return self.request(target, body, headers)

    def request(self, target: str, body: bytes, headers: Mapping[str, str] | None = None) -> Reply:
        # A long check against another daemon may leave this connection idle until it is closed.
        if time.monotonic() - self._last_used > KEEP_SECONDS:
            self._connection.close()
        self._last_used = time.monotonic()
        try:
            self._connection.request("POST", target, body, dict(headers or {}))
            response = self._connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except (OSError, http.client.HTTPException):
            self._connection.close()
            raise

    def call(self, op: str, arrays: Arrays, query: Query | None = None, body_format: str = "npz") -> Reply:
        """Posts the arrays as json, npz, or, where there is only one, as npy or raw."""
        if body_format in ("json", "npz"):
            return self.post(op, json_bytes(arrays) if body_format == "json" else npz_bytes(arrays), query)
        (array,) = arrays.values()
        if body_format == "raw":
            return self.post(op, array.tobytes(), query, raw_headers(array))
        return self.post(op, npy_bytes(array), query)

    def _wait_for_address(self) -> tuple[str, int]:
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if found := LISTENING.search(self.log()):
                return found[1], int(found[2])
            time.sleep(0.01)
        raise RuntimeError(f"{' '.join(self.command)} did not start:\n{self.log()}")

    def _stop(self) -> str:
        self.process.terminate()
        try:
            self.process.wait(START_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        with self._log:
            return self.log()
