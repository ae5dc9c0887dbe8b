"""Files that the safetensors library writes, and its reading of tensord's."""

import json
import struct

import numpy as np
import safetensors.numpy
from cases import DTYPES, assert_refused, assert_results, assert_same, random_array, random_shape, seeded
from daemon import json_bytes


def random_arrays(random, body_format="npz"):
    names = [f'layer.{i}/größe "{i}"' for i in range(random.integers(1, 30))]
    return {
        name: random_array(random, str(random.choice(DTYPES)), random_shape(random, range(4)), body_format)
        for name in names
    }


def assert_holds(reply, arrays):
    assert reply.checked().headers["Content-Type"] == "application/x-safetensors"
    found = reply.arrays()
    assert found.keys() == arrays.keys(), f"{list(found)} is not {list(arrays)}"
    for name, array in arrays.items():
        assert_same(found[name], array, name)


def round_trip(daemon, random, shift):
    arrays = random_arrays(random)
    file = safetensors.numpy.save(arrays, {"format": "np", "note": "é\n"} if random.random() < 0.5 else None)
    (length,) = struct.unpack_from("<Q", file)
    file = struct.pack("<Q", length + shift) + file[8 : 8 + length] + b" " * shift + file[8 + length :]
    assert_holds(daemon.post("identity", file), arrays)


def from_json(daemon, random):
    arrays = random_arrays(random, "json")
    assert_holds(daemon.post("identity", json_bytes(arrays), {"format": "safetensors"}), arrays)


def through_an_op(daemon, random):
    x = random.integers(0, 2, (700, 900)).astype(np.float32)
    reply = daemon.post("argwhere", safetensors.numpy.save({"weight": x}))
    assert_results(reply, {"indices": np.argwhere(x).astype(np.int32)})


def unread_dtype(daemon, _random, dtype, size):
    header = json.dumps({"w": {"dtype": dtype, "shape": [4], "data_offsets": [0, size]}}).encode()
    file = struct.pack("<Q", len(header)) + header + bytes(size)
    assert safetensors.deserialize(file)
    assert_refused(daemon.post("identity", file), [415], dtype)


def checks(daemon):
    for shift in (0, 1, 2, 4):
        yield from seeded(round_trip, daemon, 10, shift=shift)
    yield from seeded(from_json, daemon, 10)
    yield from seeded(through_an_op, daemon, 1)
    for dtype, size in {"F8_E4M3": 4, "F8_E5M2": 4, "F8_E8M0": 4, "F4": 2, "F6_E2M3": 3, "C64": 32}.items():
        yield from seeded(unread_dtype, daemon, 1, dtype=dtype, size=size)
