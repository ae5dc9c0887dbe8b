"""One connection to the daemon, used through http.client or byte by byte."""

import http.client
import json
import select
import socket
import struct
from collections.abc import Mapping
from typing import Self

from daemon import Daemon, Query, Reply, query_text

from soak.limits import PATIENCE_SECONDS

CHUNK_BYTES = 50_001


class OverloadedError(Exception):
    """A well-formed 503, which any request may get."""


def assert_error(reply: Reply, status: int, code: str) -> str:
    found = reply.status == status and json.loads(reply.body)["code"] == code
    assert found, f"wanted {status} {code}, got {reply.status} {reply.body[:200]!r}"
    return str(status)


def request_head(target: str, length: int) -> bytes:
    return f"POST /v1/ops/{target} HTTP/1.1\r\nHost: soak\r\nContent-Length: {length}\r\n\r\n".encode()


def read_reply(response: http.client.HTTPResponse, start: bytes = b"") -> Reply:
    """`start` is the part of the body that has been read already."""
    reply = Reply(response.status, response.headers, start + response.read())
    if reply.status == http.HTTPStatus.SERVICE_UNAVAILABLE:
        assert_error(reply, 503, "overloaded")
        assert reply.headers.get("Retry-After", "").isdigit(), "a 503 came without Retry-After"
        raise OverloadedError
    return reply


class Client:
    """It has the `call` and `post` of a Daemon, so the checks against NumPy run through it."""

    call = Daemon.call

    def __init__(self, daemon: Daemon, socket_path: str | None = None) -> None:
        """It connects to the daemon's Unix socket where that is given, and otherwise to its port."""
        self.daemon = daemon
        self._socket_path = socket_path
        self.chunked = False
        self._connection = http.client.HTTPConnection(daemon.host, daemon.port, timeout=PATIENCE_SECONDS)

    def __enter__(self) -> Self:
        if self._socket_path:
            self._connection.sock = socket.socket(socket.AF_UNIX)
            self._connection.sock.settimeout(PATIENCE_SECONDS)
            self._connection.sock.connect(self._socket_path)
        else:
            self._connection.connect()
        self._connection.auto_open = False
        self.socket: socket.socket = self._connection.sock
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def another(self) -> Self:
        """A client that connects in the same way."""
        return type(self)(self.daemon, self._socket_path)

    def get(self, path: str) -> Reply:
        self._connection.request("GET", path)
        return read_reply(self._connection.getresponse())

    def request(self, path: str, body: bytes) -> Reply:
        self._connection.request("POST", path, body)
        return read_reply(self._connection.getresponse())

    def post(
        self, op: str, body: bytes, query: Query | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        target = f"/v1/ops/{op}?{query_text(query)}" if query else f"/v1/ops/{op}"
        chunks = (body[at : at + CHUNK_BYTES] for at in range(0, len(body), CHUNK_BYTES))
        self._connection.request("POST", target, chunks if self.chunked else body, dict(headers or {}))
        return read_reply(self._connection.getresponse())

    def send(self, data: bytes) -> None:
        self.socket.sendall(data)

    def response(self) -> http.client.HTTPResponse:
        """The head of the reply to what `send` sent."""
        response = http.client.HTTPResponse(self.socket)
        response.begin()
        return response

    def reply(self) -> Reply:
        with self.response() as response:
            return read_reply(response)

    def is_closed_within(self, seconds: float) -> bool:
        """Whether the daemon closes or resets the connection. It reads nothing."""
        poll = select.poll()
        poll.register(self.socket, select.POLLRDHUP)
        return bool(poll.poll(seconds * 1000))

    def reset_on_close(self) -> None:
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
