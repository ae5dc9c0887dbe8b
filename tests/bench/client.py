"""A client for load and for large bodies: it has a connection of its own, and keeps no reply."""

import http.client
import socket
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from peers.daemon import REPLY_SECONDS, Daemon, Query, Reply, npy_bytes, npz_bytes, query_text

from bench.case import Case

PIECE_BYTES = 2**20


@dataclass(frozen=True)
class Request:
    op: str
    body: bytes | Iterable[bytes]
    query: Query = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    route: str = "/v1/ops/{op}"


@dataclass(frozen=True)
class Outcome:
    """`reply` holds a body only where that is an error's."""

    reply: Reply
    reply_bytes: int
    milliseconds: float


def binary_body(case: Case) -> bytes:
    """The case's tensor as an npy file, or its several as an npz."""
    return npy_bytes(*case.tensors.values()) if len(case.tensors) == 1 else npz_bytes(case.tensors)


def binary_request(case: Case) -> Request:
    return Request(case.op, binary_body(case), case.query)


class Client:
    def __init__(self, daemon: Daemon) -> None:
        self._connection = http.client.HTTPConnection(daemon.host, daemon.port, timeout=REPLY_SECONDS)
        self._buffer = memoryview(bytearray(PIECE_BYTES))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def send(self, request: Request, inspect: Callable[[memoryview], object] = len) -> Outcome:
        """Shows `inspect` a successful reply's body in pieces, all but the last of PIECE_BYTES."""
        target = f"{request.route.format(op=request.op)}?{query_text(request.query)}"
        start = time.perf_counter()
        try:
            self._post(target, request)
            response = self._connection.getresponse()
            error = b"" if response.status == http.HTTPStatus.OK else response.read()
            size = len(error) or self._drain(response, inspect)
        except BaseException:
            self._connection.close()
            raise
        milliseconds = (time.perf_counter() - start) * 1000
        return Outcome(Reply(response.status, response.headers, error), size, milliseconds)

    def _post(self, target: str, request: Request) -> None:
        if "Expect" not in request.headers:
            self._connection.request("POST", target, request.body, dict(request.headers))
            return
        # http.client would not wait for the invitation. It does skip it when it reads the reply.
        headers = {**request.headers, "Content-Length": str(len(request.body))}
        self._connection.request("POST", target, None, headers)
        if self._connection.sock.recv(64, socket.MSG_PEEK).startswith(b"HTTP/1.1 100"):
            self._connection.send(request.body)

    def _drain(self, response: http.client.HTTPResponse, inspect: Callable[[memoryview], object]) -> int:
        size = 0
        while count := response.readinto(self._buffer):
            inspect(self._buffer[:count])
            size += count
        if response.length:
            raise http.client.IncompleteRead(b"", response.length)
        return size
