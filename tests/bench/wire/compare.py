"""Checks that the servers agree on a case, loads them in turn, and reports each one's fastest round."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from importlib.metadata import version
from itertools import product

from bench import report
from bench.report import figure
from bench.wire import servers
from bench.wire.cases import Judge, WireCase
from bench.wire.servers import Server
from bench.wire.wrk import Round, load

PEER_WORKERS = (1, 2)
PEER_PACKAGES = ("FastAPI", "uvicorn", "uvloop", "httptools", "orjson", "NumPy")
WARM_UP_SECONDS = 1
ROUND_SECONDS = 2
MOST_ROUNDS = 4


@dataclass(frozen=True)
class Side:
    name: str
    fastest: Round
    peak_mebibytes: float
    start_milliseconds: float


@dataclass(frozen=True)
class Comparison:
    name: str
    summary: str
    connections: int
    tensord: Side
    peers: list[Side]

    def best_peer(self) -> Side:
        return max(self.peers, key=lambda side: side.fastest.requests_a_second)

    def ratio(self) -> float:
        return self.tensord.fastest.requests_a_second / self.best_peer().fastest.requests_a_second


def compare(name: str, case: WireCase, program: str, runs: int) -> Comparison:
    with ExitStack() as stack:
        port = stack.enter_context(servers.model("bench.wire.instant_model")) if case.calls_model else None
        sides = [stack.enter_context(servers.tensord(program, case.files, port))]
        for (library, judge), workers in product(case.libraries.items(), PEER_WORKERS):
            sides.append(stack.enter_context(servers.fastapi(library, workers, port)))
            check_reply(case, sides[0], sides[-1], judge)
        for server in sides:
            load(server, case, WARM_UP_SECONDS)
        turns = [[load(server, case, ROUND_SECONDS) for server in sides] for _ in range(rounds(runs))]
        ours, *theirs = map(summarise, sides, zip(*turns, strict=True))
    return Comparison(name, case.summary, case.connections, ours, theirs)


def rounds(runs: int) -> int:
    return min(runs, MOST_ROUNDS)


def check_reply(case: WireCase, tensord: Server, peer: Server, judge: Judge) -> None:
    ours, theirs = tensord.post(case).arrays(), peer.post(case).arrays()
    for (name, expected), array in zip(ours.items(), theirs.values(), strict=True):
        if fault := judge(name, array, expected):
            raise SystemExit(f"bench: {case.summary}: the result from {peer.name} {fault}")


def summarise(server: Server, samples: Sequence[Round]) -> Side:
    # In some rounds one of a peer's workers accepts every connection, which a median would hold against it.
    fastest = max(samples, key=lambda sample: sample.requests_a_second)
    return Side(server.name, fastest, server.peak_mebibytes(), server.start_milliseconds)


def legend(runs: int) -> str:
    return (
        f"- Peer: {', '.join(f'{package} {version(package)}' for package in PEER_PACKAGES)}, at the better "
        f"of {' and '.join(map(str, PEER_WORKERS))} workers. Its results on arrays equal tensord's "
        "bit for bit. Photos are tried with four libraries, whose filters differ a little, and the "
        "fastest counts.\n"
        f"- Load: one thread of wrk on loopback, which shares the CPUs with the server. The servers take "
        f"turns of {ROUND_SECONDS} s, {rounds(runs)} each, and each server's fastest turn counts.\n"
        "- Peak is the sum of `VmHWM` over a server's processes. Start is the time from its launch to its "
        "first answer. CPU times are for one request."
    )


def summary_table(comparisons: Sequence[Comparison]) -> str:
    header = ["case", "request", "connections", "tensord requests/s", "peer requests/s", "tensord ÷ peer"]
    rows = (
        [
            row.name,
            row.summary,
            str(row.connections),
            *(figure(side.fastest.requests_a_second) for side in (row.tensord, row.best_peer())),
            f"{row.ratio():.2f}x",
        ]
        for row in comparisons
    )
    return report.table(header, rows, text_columns=2)


def server_table(comparisons: Sequence[Comparison]) -> str:
    header = ["case", "server", "requests/s", "p50 ms", "p99 ms", "CPU ms", "wrk's CPU ms"]
    header += ["peak MiB", "start ms"]
    rows = (
        [
            row.name,
            side.name,
            *map(figure, (*astuple(side.fastest), side.peak_mebibytes, side.start_milliseconds)),
        ]
        for row in comparisons
        for side in (row.tensord, *row.peers)
    )
    return report.table(header, rows, text_columns=2)
