"""Clients that leave. What they cost shows in the other replies and in the checks at the end."""

import time
from contextlib import ExitStack, suppress

from cases import Random

from soak import jobs
from soak.client import Client, request_head
from soak.limits import MAX_BODY, MAX_QUEUE, MEBIBYTE
from soak.slow import start_large_reply


def leave(client: Client, random: Random) -> str:
    resets = random.random() < 0.5
    if resets:
        client.reset_on_close()
    client.socket.close()
    return "reset" if resets else "closed"


def left_uploading(client: Client, random: Random) -> str:
    client.send(request_head("identity", MAX_BODY) + bytes(int(random.integers(4 * MEBIBYTE))))
    return leave(client, random)


def left_queued(client: Client, random: Random) -> str:
    """Others go first, to keep the workers busy."""
    request = jobs.duplicate_search(250_000).request()
    with ExitStack() as stack:
        ahead = [stack.enter_context(client.another()) for _ in range(MAX_QUEUE)]
        for part in (request[:-1], request[-1:]):
            for member in (*ahead, client):
                # One may be cut as silent while another's upload waits. A Unix socket tells that at once.
                with suppress(BrokenPipeError):
                    member.send(part)
        time.sleep(random.uniform(0, 0.003))
        return leave(client, random)


def left_running(client: Client, random: Random) -> str:
    client.send(jobs.duplicate_search(1_000_000).request())
    time.sleep(random.uniform(0, 0.02))
    return leave(client, random)


def left_reading(client: Client, random: Random) -> str:
    start_large_reply(client, 24 * MEBIBYTE)
    return leave(client, random)


KINDS = [left_uploading, left_queued, left_running, left_reading]
