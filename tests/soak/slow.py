"""Slow clients. Those that keep moving must be served, and the others cut off."""

import time
from contextlib import ExitStack

from cases import Random

from soak import jobs
from soak.client import Client, read_reply, request_head
from soak.limits import IDLE_SECONDS, MAX_BODY, MAX_CONNECTIONS, MEBIBYTE, PATIENCE_SECONDS

PAUSE_SECONDS = 0.2
# Enough pauses to outlast the idle timeout.
STEPS = int(1.5 * IDLE_SECONDS / PAUSE_SECONDS)


def await_close(client: Client) -> str:
    assert client.is_closed_within(PATIENCE_SECONDS), f"still open after {PATIENCE_SECONDS} s"
    return "cut"


def trickle(client: Client, start: bytes) -> str:
    client.send(start)
    for _ in range(int(PATIENCE_SECONDS / PAUSE_SECONDS)):
        if client.is_closed_within(PAUSE_SECONDS):
            return "cut"
        try:
            client.send(b"1")
        except ConnectionError:
            return "cut"
    raise AssertionError(f"a trickle was still open after {PATIENCE_SECONDS} s")


def trickling_headers(client: Client, _: Random) -> str:
    return trickle(client, b"POST /v1/ops/identity HTTP/1.1\r\nX-Padding: ")


def trickling_upload(client: Client, _: Random) -> str:
    return trickle(client, request_head("identity", MEBIBYTE))


def silent_upload(client: Client, random: Random) -> str:
    client.send(request_head("identity", MAX_BODY) + bytes(int(random.integers(MAX_BODY))))
    return await_close(client)


def steady_upload(client: Client, random: Random) -> str:
    job = jobs.echo(random, MEBIBYTE)
    request = job.request()
    step = len(request) // STEPS
    for at in range(0, len(request), step):
        client.send(request[at : at + step])
        time.sleep(PAUSE_SECONDS)
    return job.check(client.reply())


def steady_reader(client: Client, random: Random) -> str:
    job = jobs.spread(random, (STEPS + 8) * MEBIBYTE)
    client.send(job.request())
    with client.response() as response:
        pieces = []
        for _ in range(STEPS):
            pieces.append(response.read(MEBIBYTE))
            time.sleep(PAUSE_SECONDS)
        return job.check(read_reply(response, b"".join(pieces)))


def stalled_reader(client: Client, random: Random) -> str:
    """It holds so much memory that two of them leave little for the others."""
    start_large_reply(client, int(random.integers(80, 125)) * MEBIBYTE)
    return await_close(client)


def start_large_reply(client: Client, size: int) -> None:
    """Asks for `size` bytes and reads only the head."""
    client.send(request_head(f"dilate?strides={size // 8}&format=npy", 5) + b"[1,2]")
    with client.response() as response:
        if response.status != 200:
            read_reply(response).checked()


def idle_connections(client: Client, _: Random) -> str:
    """With the other clients, they pass max_connections. The first has made a request."""
    client.get("/healthz").checked()
    with ExitStack() as stack:
        crowd = [stack.enter_context(client.another()) for _ in range(MAX_CONNECTIONS // 2)]
        for member in crowd:
            await_close(member)
    return await_close(client)


KINDS = [
    stalled_reader,
    trickling_headers,
    steady_upload,
    silent_upload,
    stalled_reader,
    trickling_upload,
    steady_reader,
    idle_connections,
]
