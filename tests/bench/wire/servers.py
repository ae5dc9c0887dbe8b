"""Starts either side in the same way, so that their start times and their memory compare."""

import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from peers.daemon import REPLY_SECONDS, SHIPPED_PIPELINES, START_SECONDS, Reply

from bench import machine
from bench.wire.cases import WireCase, small

HOST = "127.0.0.1"
HERE = Path(__file__).parent
POLL_SECONDS = 0.001
# The daemon waits for files that have just been written, which is no part of its start time.
SETTLE_SECONDS = 0.5
# Freed blocks of up to 32 MiB, glibc's limit, stay in the heap. That spares the peer its page faults.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**30)}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "VIPS_CONCURRENCY": "1"}


class Server:
    """A server on a free loopback port, for the length of a `with` block."""

    def __init__(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.name = name
        self._command = command
        self._environment = {**os.environ, **environment}

    def __enter__(self) -> Self:
        self.port = free_port()
        command = [*self._command, "--host", HOST, "--port", str(self.port)]
        self._log = tempfile.TemporaryFile()
        start = time.perf_counter()
        self._process = subprocess.Popen(command, stderr=self._log, env=self._environment)
        try:
            self._wait_for_an_answer()
        except BaseException:
            self.__exit__()
            raise
        self.start_milliseconds = (time.perf_counter() - start) * 1000
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        try:
            self._process.wait(START_SECONDS)
        except subprocess.TimeoutExpired:
            for pid in family(self._process.pid):
                os.kill(pid, signal.SIGKILL)
            self._process.wait()
        self._log.close()

    def url(self, case: WireCase) -> str:
        return f"http://{HOST}:{self.port}{case.target}"

    def post(self, case: WireCase) -> Reply:
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=REPLY_SECONDS)) as connection:
            connection.request("POST", case.target, case.body, {"Content-Type": case.content_type})
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        if reply.status != http.HTTPStatus.OK:
            raise SystemExit(f"bench: {self.name} answered {reply.status} {reply.body!r}\n{self.log()}")
        return reply

    def peak_mebibytes(self) -> float:
        return sum(map(machine.peak_mebibytes, family(self._process.pid)))

    def cpu_seconds(self) -> float:
        return sum(map(machine.cpu_seconds, family(self._process.pid)))

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def _wait_for_an_answer(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionRefusedError):
                self.post(small())
                return
            time.sleep(POLL_SECONDS)
        raise SystemExit(f"bench: {self.name} did not start:\n{self.log()}")


@contextmanager
def model(module: str, *arguments: str) -> Iterator[int]:
    """Runs a stand-in for a model server, and gives its port."""
    command, environment = [sys.executable, "-m", module, *arguments], {**os.environ, **ONE_THREAD}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.terminate()


@contextmanager
def tensord(program: str, files: Mapping[str, bytes], model_port: int | None) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(SHIPPED_PIPELINES, folder, dirs_exist_ok=True)
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        time.sleep(SETTLE_SECONDS)
        command = [program, "--log-level", "warn", "--pipelines", folder]
        if model_port:
            command += ["--upstream", f"http://{HOST}:{model_port}"]
        with Server("tensord", command, {}) as server:
            yield server


def fastapi(library: str, workers: int, model_port: int | None) -> Server:
    module = "peer_app" if library == "NumPy" else "photo_app"
    command = [
        *(sys.executable, "-m", "uvicorn", f"{module}:app", "--app-dir", str(HERE)),
        *("--workers", str(workers), "--loop", "uvloop", "--http", "httptools", "--ws", "none"),
        *("--log-level", "warning", "--no-access-log", "--no-proxy-headers", "--no-server-header"),
    ]
    name = f"FastAPI and {library}, {workers} worker{'s' * (workers > 1)}"
    choices = {"PEER_LIBRARY": library, "PEER_MODEL_PORT": str(model_port)}
    return Server(name, command, {**KEEP_FREED_MEMORY, **ONE_THREAD, **choices})


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def family(pid: int) -> list[int]:
    """The process and its descendants."""
    parents = {}
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            parents[int(status.parent.name)] = int(machine.proc_field(str(status), "PPid"))
    members = [pid]
    for member in members:
        members.extend(child for child, parent in parents.items() if parent == member)
    return members
