"""HAProxy, a name server and three daemons on loopback, wired as Compose wires them."""

import csv
import itertools
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from daemon import Daemon

PATIENCE_SECONDS = 30
REPLICA_COUNT = 3
NAME = "tensord"


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_SECONDS} s until {what}")
        time.sleep(0.02)


def is_listening(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


class Cluster:
    """As containers do, the replicas share a port, and each new one has a new address."""

    def __init__(self, stack: ExitStack, replica_command: Sequence[str]) -> None:
        self.replicas: list[Daemon] = []
        self._stack = stack
        self._replica_command = replica_command
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._hosts = (f"127.0.0.{number}" for number in itertools.count(2))
        self._listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        # Every part takes this port, each on an address of its own.
        self.host, self.port = self._listener.getsockname()
        self._name_host = next(self._hosts)

    def start(self, configuration: str) -> None:
        self._start_name_server()
        for _ in range(REPLICA_COUNT):
            self.add_replica()
        self._start_haproxy(configuration)
        self.await_replicas()

    def add_replica(self) -> None:
        replica = Daemon(*self._replica_command, "--host", next(self._hosts), "--port", str(self.port))
        replica.__enter__()
        self._stack.callback(self._discard, replica)
        self.replicas.append(replica)
        self._publish_addresses()

    def remove_replica(self, replica: Daemon) -> int:
        """Waits for it to end, and returns its exit status."""
        status = replica.process.wait(PATIENCE_SECONDS)
        self.replicas.remove(replica)
        self._publish_addresses()
        return status

    def await_replicas(self) -> None:
        wanted = {replica.host for replica in self.replicas}
        wait_until(f"HAProxy uses just {sorted(wanted)}", lambda: set(self.requests_in_flight()) == wanted)

    def requests_in_flight(self) -> dict[str, int]:
        """By the address of each replica that HAProxy takes to be up."""
        servers = (row for row in self._statistics() if row["addr"] and row["status"] == "UP")
        return {row["addr"].partition(":")[0]: int(row["scur"]) for row in servers}

    def retries(self) -> int:
        (backend,) = (row for row in self._statistics() if row["svname"] == "BACKEND")
        return int(backend["wretr"]) + int(backend["wredis"])

    def log(self) -> str:
        return (self._folder / "log").read_text()

    def _statistics(self) -> list[dict[str, str]]:
        with socket.socket(socket.AF_UNIX) as control:
            control.settimeout(PATIENCE_SECONDS)
            if control.connect_ex(str(self._folder / "control")) != 0:
                return []
            control.sendall(b"show stat\n")
            with control.makefile() as table:
                return list(csv.DictReader(table))

    def _publish_addresses(self) -> None:
        (self._folder / "hosts.new").write_text("".join(f"{each.host} {NAME}\n" for each in self.replicas))
        (self._folder / "hosts.new").replace(self._folder / "hosts")
        self._name_server.send_signal(signal.SIGHUP)

    def _start_name_server(self) -> None:
        flags = (
            "--no-daemon --conf-file=/dev/null --no-resolv --no-hosts --local=/#/ --bind-interfaces "
            f"--listen-address={self._name_host} --port={self.port}"
        )
        self._name_server = self._spawn(["dnsmasq", *flags.split(), f"--addn-hosts={self._folder}/hosts"])
        wait_until("dnsmasq has started", lambda: "dnsmasq: started" in self.log())

    def _start_haproxy(self, configuration: str) -> None:
        (self._folder / "haproxy.cfg").write_text(configuration)
        (self._folder / "control.cfg").write_text(f"global\n    stats socket {self._folder}/control\n")
        self._spawn(
            ["haproxy", "-db", "-dW", "-f", "haproxy.cfg", "-f", "control.cfg"],
            LISTEN=f"fd@{self._listener.fileno()}",
            NAMESERVER=f"{self._name_host}:{self.port}",
            REPLICAS=f"{NAME}:{self.port}",
        )

    def _spawn(self, command: Sequence[str], **variables: str) -> subprocess.Popen[bytes]:
        with (self._folder / "log").open("a") as log:
            process = subprocess.Popen(
                command,
                cwd=self._folder,
                env=os.environ | variables,
                stdout=log,
                stderr=log,
                pass_fds=[self._listener.fileno()],
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    @staticmethod
    def _discard(replica: Daemon) -> None:
        replica.process.kill()
        with suppress(RuntimeError):
            replica.__exit__()


@contextmanager
def running_cluster(configuration: str, *replica_command: str) -> Iterator[Cluster]:
    with ExitStack() as stack:
        cluster = Cluster(stack, replica_command)
        try:
            cluster.start(configuration)
            yield cluster
        except Exception as error:
            error.add_note(cluster.log()[-4000:])
            raise
