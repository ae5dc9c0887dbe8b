"""A classifier that does little but receive its input in the binary extension. It prints its port."""

import asyncio
import re

import numpy as np
import orjson
import uvloop

CLASSES = 1000
# Far enough apart that the best classes do not depend on a library's rounding, as their probabilities do.
PRIOR = 4 * np.random.default_rng(1).permutation(CLASSES).astype(np.float32)
SAMPLED = 16
LONGEST_REQUEST = 2**20
LENGTHS = [
    re.compile(rb"\n%b: *(\d+)" % name, re.IGNORECASE)
    for name in (b"content-length", b"inference-header-content-length")
]
OUTPUT = {"name": "logits", "datatype": "FP32", "shape": [1, CLASSES]}
REPLY_JSON = orjson.dumps(
    {"model_name": "instant", "outputs": [OUTPUT | {"parameters": {"binary_data_size": PRIOR.nbytes}}]}
)
REPLY_START = (
    b"HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nContent-Length: %d\r\n"
    b"Inference-Header-Content-Length: %d\r\n\r\n%b"
) % (len(REPLY_JSON) + PRIOR.nbytes, len(REPLY_JSON), REPLY_JSON)


def logits(pixels: np.ndarray) -> np.ndarray:
    """Each class looks at its own few pixels, so a wrong input shows in the probabilities."""
    shares = pixels[: pixels.size // CLASSES * CLASSES].reshape(CLASSES, -1)
    return PRIOR + shares[:, :SAMPLED] @ np.full(SAMPLED, 1 / SAMPLED, np.float32)


class Classifier(asyncio.BufferedProtocol):
    """A request is read into one buffer, and never copied."""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._buffer = bytearray(LONGEST_REQUEST)
        self._size = 0

    def get_buffer(self, _: int) -> memoryview:
        return memoryview(self._buffer)[self._size :]

    def buffer_updated(self, count: int) -> None:
        self._size += count
        head, gap = self._buffer.find(b"\r\n\r\n", 0, self._size), 4
        if head < 0:
            return
        length, json_length = (int(pattern.search(self._buffer, 0, head)[1]) for pattern in LENGTHS)
        if self._size == head + gap + length:
            data = memoryview(self._buffer)[head + gap + json_length : self._size]
            self._transport.write(REPLY_START + logits(np.frombuffer(data, np.float32)).tobytes())
            self._size = 0


async def serve() -> None:
    server = await asyncio.get_running_loop().create_server(Classifier, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(serve())
