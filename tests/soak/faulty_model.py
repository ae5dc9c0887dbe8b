"""The soak's model server: faulty_model.py PORT. Each model doubles `x`, and most spoil the reply."""

import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from model_server import JSON_LENGTH, Arrays, Handler, Model, ModelServer

from soak.limits import IDLE_SECONDS, MAX_BODY

Answer = tuple[int, Mapping[str, str], bytes]

# What each model makes of its right reply's headers and body.
GARBAGE: dict[str, Callable[[dict[str, str], bytes], Answer]] = {
    "page": lambda *_: (200, {"Content-Type": "text/html"}, b"<html>Welcome</html>"),
    "empty": lambda *_: (200, {}, b""),
    "reversed": lambda headers, body: (200, headers, body[::-1]),
    "short": lambda headers, body: (200, headers, body[:-1]),
    "renamed": lambda headers, body: (200, headers, body.replace(b'"y"', b'"z"', 1)),
    "retyped": lambda headers, body: (200, headers, body.replace(b"FP32", b"FP64", 1)),
    "long_head": lambda headers, body: (200, headers | {JSON_LENGTH: str(len(body) + 1)}, body),
    "broken_off": lambda headers, body: (
        200,
        headers | {"Content-Length": str(len(body)), "Connection": "close"},
        body[: len(body) // 2],
    ),
    "huge": lambda headers, body: (200, headers, body + bytes(MAX_BODY)),
    "crashed": lambda *_: (500, {}, b'{"error":"out of device memory"}'),
}
SPOILERS = {**GARBAGE, "busy": lambda *_: (429, {}, b'{"error":"the queue is full"}')}
NAMES = ["sound", *SPOILERS]


def double(arrays: Arrays) -> Arrays:
    time.sleep(arrays["seconds"].item())
    return {"y": 2 * arrays["x"]}


class FaultyHandler(Handler):
    # As real servers do, it closes connections that idle.
    timeout = IDLE_SECONDS

    def handle(self) -> None:
        # The daemon drops the calls that it no longer wants.
        with suppress(ConnectionError):
            super().handle()

    def answer(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self.server.calls.clear()
        spoil = SPOILERS.get(self.model_name("infer") or "")
        super().answer(*(spoil(dict(headers), body) if spoil and status == 200 else (status, headers, body)))


if __name__ == "__main__":
    model = Model({"x": ("FP32", [-1]), "seconds": ("FP64", [1])}, double)
    with ModelServer(dict.fromkeys(NAMES, model), binary=True, port=int(sys.argv[1]), handler=FaultyHandler):
        print("listening", flush=True)
        sys.stdin.read()
