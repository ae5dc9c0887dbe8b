"""Reading Matrix Market files, against SciPy's mmread on all cores."""

import io
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from peers.daemon import Daemon

from bench import report
from bench.measure import difference
from bench.timing import elapsed_milliseconds, median_milliseconds

ENTRIES = 1_000_000
SPARSE_SIDE = 200_000
DENSE_SIDE = 1_000
KINDS = (
    "coordinate real general",
    "coordinate real symmetric",
    "coordinate integer general",
    "coordinate pattern general",
    "array real general",
    "array real symmetric",
)


def measure(program: str, runs: int) -> Iterator[str]:
    yield (
        f"Milliseconds, the median of up to {runs} warm runs, on files that mmwrite wrote. tensord's time is "
        f"`decode` plus `compute` of `identity`. SciPy {scipy.__version__} is shown at the faster of a "
        "cached file and bytes in memory. The results are equal bit for bit."
    )
    header = ["file", "MiB", "tensord", "mmread", "mmread ÷ tensord"]
    yield report.table(header, [row(program, kind, runs) for kind in KINDS], text_columns=1)


def written_by_scipy(kind: str) -> bytes:
    layout, field, symmetry = kind.split()
    random = np.random.default_rng(1)
    values = random.integers(-9999, 9999, ENTRIES) if field == "integer" else random.standard_normal(ENTRIES)
    if layout == "array":
        matrix = values.reshape(DENSE_SIDE, DENSE_SIDE)
    else:
        columns, rows = np.sort(random.integers(0, SPARSE_SIDE, (2, ENTRIES)), axis=0)
        matrix = scipy.sparse.coo_array((values, (rows, columns)), shape=(SPARSE_SIDE, SPARSE_SIDE))
    file = io.BytesIO()
    scipy.io.mmwrite(file, matrix, field=field, symmetry=symmetry)
    return file.getvalue()


def check_equal(kind: str, ours: dict[str, np.ndarray], body: bytes) -> None:
    matrix = scipy.io.mmread(io.BytesIO(body), spmatrix=False)
    if isinstance(matrix, np.ndarray):
        theirs = {"x": matrix}
    else:
        theirs = {"indices": np.stack(matrix.coords, axis=1).astype(np.int64), "values": matrix.data}
    for name, array in theirs.items():
        if fault := difference(array, ours[name]):
            raise SystemExit(f"bench: mtx: {kind}: `{name}` from SciPy {fault}")


def time_tensord(daemon: Daemon, body: bytes) -> float:
    phases = daemon.post("identity", body, {"format": "npz"}).timing()
    return phases["decode"] + phases["compute"]


def time_scipy(body: bytes, runs: int) -> float:
    read = partial(scipy.io.mmread, spmatrix=False)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix.mtx")
        path.write_bytes(body)
        ways = (lambda: read(path), lambda: read(io.BytesIO(body)))
        return min(median_milliseconds(partial(elapsed_milliseconds, way), runs) for way in ways)


def row(program: str, kind: str, runs: int) -> list[str]:
    print(f"timing {kind}", file=sys.stderr)
    body = written_by_scipy(kind)
    with Daemon(program) as daemon:
        check_equal(kind, daemon.post("identity", body, {"format": "npz"}).arrays(), body)
        ours = median_milliseconds(partial(time_tensord, daemon, body), runs)
    theirs = time_scipy(body, runs)
    size = f"{len(body) / 2**20:.0f}"
    return [kind, size, report.figure(ours), report.figure(theirs), report.ratio(theirs, ours)]
