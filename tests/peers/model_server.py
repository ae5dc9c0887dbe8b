"""A small server of the Open Inference Protocol, which is as strict as Triton about what it is sent.

It shares no code with tensord, so it shows whether a `model` step speaks the protocol or only a dialect.
"""

import json
import math
import re
import socket
import struct
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from typing import Any, Self

import numpy as np

Arrays = dict[str, np.ndarray]
Json = dict[str, Any]

JSON_LENGTH = "Inference-Header-Content-Length"
ROUTE = re.compile(r"/v2/models/([^/]+)(?:/versions/([^/]+))?/(infer|ready)")
VERSION = "1"
DATATYPES = {
    "BOOL": np.dtype(bool),
    **{
        f"{sign}INT{bits}": np.dtype(f"{sign.lower()}int{bits}")
        for sign in ("", "U")
        for bits in (8, 16, 32, 64)
    },
    **{f"FP{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "BYTES": np.dtype(object),
}
DATATYPE_NAMES = {dtype: name for name, dtype in DATATYPES.items()}
JSON_TYPES = {"b": (bool,), "i": (int,), "u": (int,), "f": (int, float), "O": (str,)}


@dataclass(frozen=True)
class Model:
    # The datatype and the shape of each input, with -1 for any size.
    inputs: Mapping[str, tuple[str, list[int]]]
    run: Callable[[Arrays], Arrays]


@dataclass(frozen=True)
class Call:
    headers: Message
    client_port: int


class BadRequestError(Exception):
    pass


def require(condition: object, message: str) -> None:
    if not condition:
        raise BadRequestError(message)


def strings_of(data: bytes) -> Iterator[str]:
    stream = BytesIO(data)
    while prefix := stream.read(4):
        (size,) = struct.unpack("<I", prefix)
        require(len(text := stream.read(size)) == size, "a string is cut short")
        yield text.decode()


def elements_of(tensor: Json, tail: BytesIO) -> np.ndarray:
    dtype, size = DATATYPES[tensor["datatype"]], tensor.get("parameters", {}).get("binary_data_size")
    require((size is None) == ("data" in tensor), "an input needs either data or binary_data_size")
    if size is None:
        values = np.array(tensor["data"], object).ravel()
        require(
            set(map(type, values)) <= set(JSON_TYPES[dtype.kind]), f"the data is not {tensor['datatype']}"
        )
        return values.astype(dtype)
    require(len(data := tail.read(size)) == size, "the binary data is cut short")
    return np.array(list(strings_of(data)), object) if dtype.kind == "O" else np.frombuffer(data, dtype)


def inputs_of(request: Json, tail: BytesIO, model: Model) -> Arrays:
    names = [tensor["name"] for tensor in request["inputs"]]
    require(sorted(names) == sorted(model.inputs), f"expected the inputs {list(model.inputs)}, got {names}")
    arrays = {}
    for tensor in request["inputs"]:
        (datatype, sizes), shape = model.inputs[tensor["name"]], tensor["shape"]
        require(tensor["datatype"] == datatype, f"expected the datatype {datatype}, got {tensor['datatype']}")
        fits = len(shape) == len(sizes) and all(a in (-1, b) for a, b in zip(sizes, shape, strict=True))
        require(fits and min(shape, default=0) >= 0, f"expected the shape {sizes}, got {shape}")
        elements = elements_of(tensor, tail)
        require(elements.size == math.prod(shape), f"{elements.size} elements do not fill {shape}")
        arrays[tensor["name"]] = elements.reshape(shape)
    require(not tail.read(), "bytes follow the last input")
    return arrays


def bytes_of(array: np.ndarray) -> bytes:
    if array.dtype.kind != "O":
        return array.tobytes()
    return b"".join(struct.pack("<I", len(text)) + text for text in map(str.encode, array.flat))


def outputs_of(request: Json, arrays: Arrays, *, binary: bool) -> tuple[list[Json], list[bytes]]:
    """In the reverse of the order asked for, since the protocol promises none."""
    by_default = request.get("parameters", {}).get("binary_data_output", False)
    tensors, tail = [], []
    for wanted in reversed(request.get("outputs") or [{"name": name} for name in arrays]):
        require(wanted["name"] in arrays, f"unexpected inference output '{wanted['name']}'")
        array = arrays[wanted["name"]]
        tensors.append(
            {"name": wanted["name"], "datatype": DATATYPE_NAMES[array.dtype], "shape": array.shape}
        )
        as_binary = wanted.get("parameters", {}).get("binary_data", by_default)
        require(as_binary is False or (as_binary is True and binary), f"binary_data cannot be {as_binary}")
        if as_binary:
            tail.append(bytes_of(array))
            tensors[-1]["parameters"] = {"binary_data_size": len(tail[-1])}
        else:
            # Servers that are built on Pydantic write null for what is absent.
            tensors[-1] |= {"parameters": None, "data": array.ravel().tolist()}
    return tensors, tail


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "ModelServer"

    def do_GET(self) -> None:
        self.answer(200 if self.model_name("ready") else 400, {}, b"")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append(Call(self.headers, self.client_address[1]))
        try:
            headers, reply = self.infer(body)
        except (BadRequestError, KeyError, ValueError) as error:
            self.answer(400, {"Content-Type": "application/json"}, json.dumps({"error": str(error)}).encode())
        else:
            self.answer(200, headers, reply)

    def model_name(self, action: str) -> str | None:
        route = ROUTE.fullmatch(self.path)
        known = (
            route and route[1] in self.server.models and route[2] in (None, VERSION) and route[3] == action
        )
        return route[1] if known else None

    def infer(self, body: bytes) -> tuple[dict[str, str], bytes]:
        require(name := self.model_name("infer"), f"no model is served at {self.path}")
        require(self.server.binary or JSON_LENGTH not in self.headers, "there is no binary tensor extension")
        typed = JSON_LENGTH in self.headers or self.headers.get_content_type() == "application/json"
        require(typed, "a JSON request must say that it is one")
        length = int(self.headers.get(JSON_LENGTH, len(body)))
        request, model = json.loads(body[:length]), self.server.models[name]
        require(isinstance(request.get("id", ""), str), "the id is not a string")
        arrays = model.run(inputs_of(request, BytesIO(body[length:]), model))
        outputs, tail = outputs_of(request, arrays, binary=self.server.binary)
        about = {"model_name": name, "model_version": VERSION, "id": request.get("id"), "parameters": None}
        head = json.dumps(about | {"outputs": outputs}).encode()
        if not tail:
            return {"Content-Type": "application/json"}, head
        return {"Content-Type": "application/octet-stream", JSON_LENGTH: str(len(head))}, b"".join(
            [head, *tail]
        )

    def answer(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class ModelServer(ThreadingHTTPServer):
    """It serves on loopback for the length of a `with` block."""

    request_queue_size = socket.SOMAXCONN

    def __init__(
        self, models: Mapping[str, Model], *, binary: bool, port: int = 0, handler: type[Handler] = Handler
    ) -> None:
        super().__init__(("127.0.0.1", port), handler)
        self.models, self.binary = models, binary
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls: list[Call] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
