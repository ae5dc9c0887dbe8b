"""Every kind of file that NumPy writes is read or refused by name, and NumPy opens what tensord writes."""

import io
import warnings
import zipfile
from functools import partial

import numpy as np
from cases import NUMPY_DTYPES, assert_refused, assert_results, random_array, random_shape, seeded
from daemon import dtype_named, npy_bytes, npz_bytes

REFUSED = [
    ("complex", np.ones(2, np.complex64)),
    ("string", np.array(["a", "bc"])),
    ("string", np.array([b"a", b"bc"])),
    ("structured", np.zeros(2, [("a", "<i4"), ("größe→", "<f8", (2,))])),
    ("datetime", np.array(["2020-01-01"], "datetime64[D]")),
    ("timedelta", np.array([1], "timedelta64[s]")),
    ("long double", np.ones(2, np.longdouble)),
    ("pickled", np.array([[1], None], object)),
    ("bfloat16", np.ones(2, dtype_named("bfloat16"))),
]


def variant(array, byte_order, memory_order):
    return array.astype(array.dtype.newbyteorder(byte_order), order=memory_order)


def npy(daemon, random, dtype, version, byte_order, memory_order, shape=None):
    x = random_array(random, dtype, shape or random_shape(random))
    file = io.BytesIO()
    np.lib.format.write_array(file, variant(x, byte_order, memory_order), (version, 0))
    assert daemon.post("identity", file.getvalue()).checked().body == npy_bytes(x)


def header_padding(daemon, rank):
    """These headers take every length modulo 64."""
    for digits in range(4):
        file = npy_bytes(np.zeros([0, 10**digits, *[1] * rank][:rank], np.float32))
        assert daemon.post("identity", file).checked().body == file


class Unseekable(io.BytesIO):
    """zipfile then writes each member's sizes after its data."""

    def seek(self, *_):
        raise OSError


def streamed(arrays):
    file = Unseekable()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"a comment"
        for name, array in arrays.items():
            archive.writestr(f"{name}.npy", npy_bytes(array))
    return file.getvalue()


WRITERS = {"savez": npz_bytes, "savez_compressed": partial(npz_bytes, compressed=True), "streamed": streamed}


def npz(daemon, random, writer, shape=None):
    names = ["data", "arr_0", "größe", "layer/0.weight", "with space"][: random.integers(2, 6)]
    arrays = {
        name: random_array(random, str(random.choice(NUMPY_DTYPES)), shape or random_shape(random))
        for name in names
    }
    stored = {
        name: variant(array, random.choice(["<", ">"]), random.choice(["C", "F"]))
        for name, array in arrays.items()
    }
    reply = daemon.post("identity", WRITERS[writer](stored))
    assert_results(reply, arrays)
    with zipfile.ZipFile(io.BytesIO(reply.body)) as archive:
        for name, array in arrays.items():
            assert archive.read(f"{name}.npy") == npy_bytes(array)


def refused(daemon, word, array):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Stored array in format 3.0")
        files = [npy_bytes(array), npz_bytes({"x": array})]
    for file in files:
        assert_refused(daemon.post("identity", file), [415], word)


def unused(daemon, array):
    x = np.arange(3.0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Stored array in format 3.0")
        file = npz_bytes({"labels": array, "scores": x})
    assert_results(daemon.post("identity?x=@scores", file), {"x": x})


def checks(daemon):
    for byte_order, memory_order in ("<C", "<F", ">C", ">F"):
        orders = {"byte_order": byte_order, "memory_order": memory_order}
        for dtype in NUMPY_DTYPES:
            for version in (1, 2, 3):
                yield from seeded(npy, daemon, 2, dtype=dtype, version=version, **orders)
            yield from seeded(npy, daemon, 1, dtype=dtype, version=1, shape=(67, 131, 129), **orders)
    for rank in range(33):
        yield f"header padding at rank {rank}", partial(header_padding, daemon, rank)
    for writer in WRITERS:
        yield from seeded(npz, daemon, 30, writer=writer)
        yield from seeded(npz, daemon, 1, writer=writer, shape=(700, 501))
    for word, array in REFUSED:
        yield f"refuses {array.dtype}", partial(refused, daemon, word, array)
        yield f"ignores an unused {array.dtype}", partial(unused, daemon, array)
