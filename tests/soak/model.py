"""Pipelines with a `model` step, whose server is sound, slow, wrong or dead.

One client takes these kinds in turn, so the server's death meets only the calls that expect it.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
from cases import Random
from daemon import Daemon, npz_bytes

from soak.abandoned import leave
from soak.client import Client, OverloadedError, assert_error
from soak.faulty_model import GARBAGE, NAMES
from soak.jobs import Job
from soak.limits import MAX_QUEUE, PATIENCE_SECONDS

# Longer than a client waits, so a call that is not dropped is a failure.
FOREVER_SECONDS = 2 * PATIENCE_SECONDS
# Twice the calls that these kinds make at once, since those that were left end a little later.
MOST_KEPT_CONNECTIONS = 2 * MAX_QUEUE


class ModelProcess:
    port: int

    def start(self) -> None:
        command = [sys.executable, "-m", "soak.faulty_model", str(self.port)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not self._process.stdout.readline():
            raise RuntimeError("the model server did not start")

    def kill(self) -> None:
        with self._process:
            self._process.kill()


SERVER = ModelProcess()


def definition(model: str) -> str:
    """`before` has to outlast the call."""
    steps = [
        {"name": "before", "op": "add", "args": {"a": "$x", "b": 1}},
        {"name": "net", "model": model, "args": {"x": "$before", "seconds": "$seconds"}, "outputs": ["y"]},
        {"name": "after", "op": "add", "args": {"a": "$net.y", "b": "$before"}},
    ]
    return json.dumps({"arguments": ["x", "seconds"], "steps": steps, "results": {"y": "$after"}})


@contextmanager
def served() -> Iterator[list[str]]:
    """Runs the model server, and gives the daemon's flags for it."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as reservation:
        for name in NAMES:
            Path(folder, f"model_{name}.json").write_text(definition(name))
        # Bound but not listening, it keeps the port from others while the server is dead.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        SERVER.port = reservation.getsockname()[1]
        SERVER.start()
        try:
            yield [f"--pipelines={folder}", f"--upstream=http://127.0.0.1:{SERVER.port}"]
        finally:
            SERVER.kill()


def kept_connections(daemon: Daemon) -> int:
    """Those that the daemon holds for its next calls. A socket that no process holds has the inode 0."""
    rows = map(str.split, Path(f"/proc/{daemon.process.pid}/net/tcp").read_text().splitlines())
    return sum(row[2].endswith(f":{SERVER.port:04X}") and row[9] != "0" for row in rows)


def send(client: Client, random: Random, target: str = "model_sound", seconds: float = 0) -> Job:
    x = random.integers(-1000, 1000, int(10 ** random.uniform(0, 6))).astype(np.float32)
    job = Job(target, npz_bytes({"x": x, "seconds": np.array([seconds], np.float64)}), {"y": 3 * (x + 1)})
    client.send(job.request())
    return job


def model_answers(client: Client, random: Random) -> str:
    for _ in range(4):
        send(client, random).check(client.reply())
    return "200"


def model_is_slow(client: Client, random: Random) -> str:
    """Several wait at once, and are answered in another order."""
    with ExitStack() as stack:
        crowd = [client, *(stack.enter_context(client.another()) for _ in range(MAX_QUEUE - 1))]
        jobs = [send(member, random, seconds=random.uniform(0, 0.4)) for member in crowd]
        for member, job in zip(crowd, jobs, strict=True):
            job.check(member.reply())
    return "200"


def model_is_late(client: Client, random: Random) -> str:
    send(client, random, f"model_sound?timeout_ms={random.integers(1, 300)}", FOREVER_SECONDS)
    return assert_error(client.reply(), 504, "deadline_exceeded")


def model_is_left(client: Client, random: Random) -> str:
    """The client leaves before the call, during it, or about when it ends."""
    send(client, random, seconds=random.choice([0.02, FOREVER_SECONDS]))
    time.sleep(random.uniform(0, 0.05))
    return leave(client, random)


def model_is_wrong(client: Client, random: Random) -> str:
    """A sound call comes last, which what is left of a spoiled reply must not reach."""
    for name in random.permutation(list(GARBAGE)):
        send(client, random, f"model_{name}")
        assert_error(client.reply(), 502, "upstream_failed")
    return f"502+{send(client, random).check(client.reply())}"


def assert_sent_away(client: Client) -> None:
    with suppress(OverloadedError):
        raise AssertionError(f"wanted 503, got {client.reply().status}")


def model_is_busy(client: Client, random: Random) -> str:
    send(client, random, "model_busy")
    assert_sent_away(client)
    return "503 as due"


def model_dies(client: Client, random: Random) -> str:
    send(client, random, seconds=FOREVER_SECONDS)
    time.sleep(random.uniform(0, 0.2))
    SERVER.kill()
    try:
        # It is a 503 where the call had not begun, or was tried again on a new connection.
        with suppress(OverloadedError):
            assert_error(client.reply(), 502, "upstream_failed")
        with client.another() as during:
            send(during, random)
            assert_sent_away(during)
    finally:
        SERVER.start()
    with client.another() as after:
        return f"503+{send(after, random).check(after.reply())}"


KINDS = [
    model_answers,
    model_is_slow,
    model_is_late,
    model_is_left,
    model_is_wrong,
    model_is_busy,
    model_dies,
]
