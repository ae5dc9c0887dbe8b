"""Files from scipy.sparse.save_npz against SciPy's tocoo(), and load_npz on tensord's."""

import io

import numpy as np
from cases import NUMPY_DTYPES, assert_results, assert_same, random_array, seeded
from daemon import npz_bytes
from scipy import sparse

SCIPY_DTYPES = [dtype for dtype in NUMPY_DTYPES if dtype != "float16"]


def random_values(random, shape):
    values = random_array(random, str(random.choice(SCIPY_DTYPES)), shape)
    values[random.random(shape) < 0.2] = random.choice([0.0, -0.0])
    return values


def random_coo(random, size, rank=2):
    shape = tuple(int(length) for length in random.integers(0, size, rank))
    count = int(random.integers(0, size * 8)) if all(shape) else 0
    coords = tuple(random.integers(0, max(length, 1), count) for length in shape)
    return sparse.coo_array((random_values(random, (count,)), coords), shape=shape)


def random_compressed(random, size, layout, rank=2):
    """With duplicates, stored zeros and unsorted indices."""
    lines, places = (int(length) for length in random.integers(1, size, 2))
    lines = lines if rank == 2 else 1
    indptr = np.r_[0, np.cumsum(random.integers(0, 2, lines) * random.integers(0, 16, lines))]
    block = tuple(int(length) for length in random.integers(1, 4, 2)) if layout == "bsr" else ()
    parts = (random_values(random, (indptr[-1], *block)), random.integers(0, places, indptr[-1]), indptr)
    shape = (places, lines) if layout == "csc" else (lines, places)[-rank:]
    return getattr(sparse, f"{layout}_array")(parts, shape=tuple(np.multiply(shape, block or 1)))


def random_dia(random, size):
    offsets = random.choice(np.arange(-size, size), random.integers(0, 8), replace=False)
    data = random_values(random, (len(offsets), int(random.integers(0, size))))
    return sparse.dia_array((data, offsets), shape=tuple(random.integers(1, size, 2)))


def random_matrix(random, size, layout, rank):
    if layout == "coo":
        return random_coo(random, size, rank)
    return random_dia(random, size) if layout == "dia" else random_compressed(random, size, layout, rank)


def restyled(random, file, layout):
    """The same file as other versions and machines write it."""
    members = dict(np.load(io.BytesIO(file)))
    order, width = random.choice(["<", ">"]), random.choice(["i4", "i8"])
    for name in members.keys() - {"format", "_is_array"}:
        dtype = members[name].dtype if name == "data" else np.dtype(width)
        members[name] = members[name].astype(dtype.newbyteorder(order), order=random.choice(["C", "F"]))
    members["format"] = np.array(layout, random.choice(["S3", f"{order}U3"]))
    return npz_bytes(members, compressed=random.random() < 0.5)


def triple(matrix):
    coo = matrix.tocoo()
    indices = np.stack(coo.coords, axis=1).astype(np.int64)
    return {"indices": indices, "values": coo.data, "shape": np.array(coo.shape, np.int64)}


def assert_opens_as(reply, matrix, layout):
    loaded = sparse.load_npz(io.BytesIO(reply.checked().body))
    assert loaded.format == layout
    for (name, found), wanted in zip(triple(loaded).items(), triple(matrix).values(), strict=True):
        assert_same(found, wanted, name)


def read_and_written(daemon, random, layout, rank=2, size=12):
    matrix = random_matrix(random, size, layout, rank)
    if rank == 2 and random.random() < 0.5:
        matrix = getattr(sparse, f"{layout}_matrix")(matrix)
    file = io.BytesIO()
    sparse.save_npz(file, matrix, compressed=random.random() < 0.5)
    for body in (file.getvalue(), restyled(random, file.getvalue(), layout)):
        assert_results(daemon.post("identity", body, {"format": "npz"}), triple(matrix))
        assert_opens_as(daemon.post("identity", body), matrix, "coo")


def csr_written(daemon, random):
    matrix = random_compressed(random, 12, "csr")
    dtype = random.choice(["int32", "int64", "uint8", "uint64"])
    arrays = {"indptr": matrix.indptr.astype(dtype), "columns": matrix.indices.astype(dtype)}
    arrays |= {"values": matrix.data, "shape": np.array(matrix.shape)}
    assert_opens_as(daemon.call("identity", arrays, {"format": "scipy"}), matrix, "csr")


def reshaped_beyond_32_bits(daemon, random):
    matrix = sparse.coo_array((random.random(9), random.integers(0, 70000, (2, 9))), shape=(70000, 70000))
    file = io.BytesIO()
    sparse.save_npz(file, matrix)
    reply = daemon.post("sparse_reshape", file.getvalue(), {"new_shape": (1, -1)})
    assert_opens_as(reply, matrix.reshape(1, -1), "coo")


def checks(daemon):
    for layout in ("coo", "csr", "csc", "bsr", "dia"):
        yield from seeded(read_and_written, daemon, 30, layout=layout)
        yield from seeded(read_and_written, daemon, 2, layout=layout, size=90000)
    for layout, rank in (("coo", 1), ("coo", 3), ("coo", 6), ("csr", 1)):
        yield from seeded(read_and_written, daemon, 10, layout=layout, rank=rank)
    yield from seeded(csr_written, daemon, 20)
    yield from seeded(reshaped_beyond_32_bits, daemon, 1)
