"""A model that answers with its inputs after a delay, at little cost in CPU: slow_model.py MILLISECONDS."""

import asyncio
import sys

import httptools
import uvloop

JSON_LENGTH = b"inference-header-content-length"


class Echo(asyncio.Protocol):
    """A change of keys makes the request its reply, so each output must have the name of an input."""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._parser = httptools.HttpRequestParser(self)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_begin(self) -> None:
        self._body, self._headers = b"", b""

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() in (JSON_LENGTH, b"content-type", b"content-length"):
            self._headers += b"%b: %b\r\n" % (name, value)

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        # The lengths stay as they were.
        body = self._body.replace(b'"outputs"', b'"wanted"', 1).replace(b'"inputs"', b'"outputs"', 1)
        reply = b"HTTP/1.1 200 OK\r\n%b\r\n%b" % (self._headers, body)
        asyncio.get_running_loop().call_later(DELAY_SECONDS, self._send, reply)

    def _send(self, reply: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(reply)


async def serve() -> None:
    server = await asyncio.get_running_loop().create_server(Echo, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    DELAY_SECONDS = float(sys.argv[1]) / 1000
    uvloop.run(serve())
