"""One tensor above 4 GiB, made and checked as it streams. A wrong result stops the benchmark."""

from collections.abc import Callable, Iterator

import numpy as np
from peers.daemon import Daemon

from bench import machine, report
from bench.client import PIECE_BYTES, Client, Request

SIZE = 2**32 + 2**26 + 5
NON_ZEROS = [0, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 12_345, SIZE - 1]
BUDGET_GIBIBYTES = 10
HEADERS = {"Tensor-Dtype": "uint8", "Tensor-Shape": str(SIZE), "Content-Length": str(SIZE)}


def rows(program: str) -> Iterator[list[str]]:
    situation = f"one raw uint8 tensor of {SIZE:,} bytes"
    available = machine.available_gibibytes()
    if available < BUDGET_GIBIBYTES:
        yield [situation, "skipped", f"needs {BUDGET_GIBIBYTES} GiB of memory; {available:.1f} GiB is free"]
        return
    yield from report.headed_rows(situation, argwhere(program) | identity(program))


def argwhere(program: str) -> dict[str, str]:
    reply = bytearray()
    figures = run(
        program, Request("argwhere", mostly_zeros(), {"index_dtype": "int64"}, HEADERS), reply.extend
    )
    found = np.frombuffer(reply, "<i8").tolist()
    if found != NON_ZEROS:
        raise SystemExit(f"bench: argwhere found {len(found)} non-zeros, {found[:20]}, not {NON_ZEROS}")
    beyond = sum(position >= 2**32 for position in found)
    return {"argwhere: non-zeros found": f"all {len(found)}, {beyond} from 2^32 up", **figures}


def identity(program: str) -> dict[str, str]:
    expected = sliding_noise()
    equal = 0

    def compare(piece: memoryview) -> None:
        nonlocal equal
        if bytes(piece) != next(expected, None):
            raise SystemExit(f"bench: identity's reply differs in the {len(piece)} bytes from {equal}")
        equal += len(piece)

    figures = run(program, Request("identity", sliding_noise(), headers=HEADERS), compare)
    if equal != SIZE:
        raise SystemExit(f"bench: identity returned {equal} bytes of {SIZE}")
    return {"identity: bytes returned unchanged": f"{equal:,}", **figures}


def run(program: str, request: Request, inspect: Callable[[memoryview], object]) -> dict[str, str]:
    flags = "--max-body", "6G", "--max-memory", f"{BUDGET_GIBIBYTES}G"
    with Daemon(program, *flags) as daemon, Client(daemon) as client:
        outcome = client.send(request, inspect)
        outcome.reply.checked()
        peak = machine.peak_mebibytes(daemon.process.pid)
    return {
        f"{request.op}: round trip": f"{outcome.milliseconds / 1000:.1f} s",
        f"{request.op}: peak resident ÷ tensor": f"{peak * 2**20 / SIZE:.2f}",
    }


def mostly_zeros() -> Iterator[bytes]:
    for start in range(0, SIZE, PIECE_BYTES):
        piece = bytearray(min(PIECE_BYTES, SIZE - start))
        for position in NON_ZEROS:
            if start <= position < start + len(piece):
                piece[position - start] = 1
        yield bytes(piece)


def sliding_noise() -> Iterator[bytes]:
    """Each piece is a different window on the noise, so an offset that wraps round cannot go unseen."""
    noise = np.random.default_rng(3).bytes(PIECE_BYTES + SIZE // PIECE_BYTES)
    for shift, start in enumerate(range(0, SIZE, PIECE_BYTES)):
        yield noise[shift : shift + min(PIECE_BYTES, SIZE - start)]
