"""The core sparse ops against NumPy."""

import math

import numpy as np
from cases import INTEGERS, assert_op, assert_refused, dtypes_and_formats, random_array, seeded


def random_factors(random, rank, most_bits):
    bits = random.integers(1, most_bits // rank + 1)
    return random.integers(1, 2**bits, rank, endpoint=True)


def random_entries(random, shape, dtype, body_format, count=None):
    """The indices have any integer dtype that holds them."""
    count = count or int(random.choice([0, 1, 2, 7, 100, 600]))
    fitting = [name for name in INTEGERS if np.iinfo(name).max >= shape.max()]
    indices = random.integers(0, shape, (count, len(shape))).astype(random.choice(fitting))
    return {"indices": indices, "values": random_array(random, dtype, (count,), body_format), "shape": shape}


def lexical_order(indices):
    return np.lexsort(indices.T[::-1])


def steps_between(indices):
    """From each row to the next, the change in the first coordinate that changes, or 0."""
    changes = np.diff(indices, axis=0)
    return changes[np.arange(len(changes)), (changes != 0).argmax(axis=1)]


def sparse_reshape(daemon, random, dtype, body_format, count=None):
    factors = random_factors(random, 6, 60)

    def regrouped():
        groups = np.array_split(random.permutation(factors), random.integers(1, 6))
        return np.array([math.prod(group) for group in groups])

    shape, new_shape = regrouped(), regrouped()
    triple = random_entries(random, shape, dtype, body_format, count)
    flat = np.ravel_multi_index(tuple(triple["indices"].astype(np.int64).T), shape)
    expected = triple | {"indices": np.stack(np.unravel_index(flat, new_shape), axis=1), "shape": new_shape}
    asked = new_shape.tolist()
    if random.random() < 0.5:
        asked[random.integers(len(asked))] = -1
    assert_op(daemon, "sparse_reshape", triple, {"new_shape": asked}, body_format, expected)


def sparse_sort(daemon, random, dtype, body_format, count=None):
    shape = random_factors(random, random.integers(1, 6), random.choice([10, 62]))
    if random.random() < 0.25:
        shape = np.full(len(shape), 2**62)
    triple = random_entries(random, shape, dtype, body_format, count)
    if random.random() < 0.3:
        triple["indices"] = triple["indices"].astype(np.int64) - triple.pop("shape") // 2
    order = lexical_order(triple["indices"])
    expected = triple | {
        "indices": triple["indices"][order].astype(np.int64),
        "values": triple["values"][order],
    }
    assert_op(daemon, "sparse_sort", triple, {}, body_format, expected)


def sparse_validate(daemon, random, dtype, body_format, count=None):
    shape = random_factors(random, random.integers(1, 5), 40)
    triple = random_entries(random, shape, dtype, body_format, count)
    indices = triple["indices"].astype(np.int64)
    if random.random() < 0.7:
        indices = indices[lexical_order(indices)]
        if random.random() < 0.7:
            indices = np.delete(indices, np.flatnonzero(steps_between(indices) == 0), axis=0)
    if len(indices) and random.random() < 0.3:
        axis = random.integers(len(shape))
        indices[random.integers(len(indices)), axis] = random.choice([-1, shape[axis]])
    triple |= {"indices": indices, "values": triple["values"][: len(indices)]}

    inside = ((indices >= 0) & (indices < shape)).all(axis=1)
    steps = steps_between(indices)
    invalid = np.union1d(np.flatnonzero(~inside), 1 + np.flatnonzero(steps <= 0))
    expected = {
        "valid": not invalid.size,
        "in_bounds": inside.all(),
        "sorted": (steps >= 0).all(),
        "unique": steps_between(indices[lexical_order(indices)]).all(),
        "first_invalid": invalid[0] if invalid.size else -1,
    }
    assert_op(daemon, "sparse_validate", triple, {}, body_format, expected)


def sparse_append(daemon, random, dtype, body_format, count=None):
    shape = random_factors(random, random.integers(1, 5), 40)
    old, new = (random_entries(random, shape, dtype, body_format, count) for _ in range(2))
    arrays = old | {"new_indices": new["indices"], "new_values": new["values"]}
    indices = np.concatenate([part["indices"].astype(np.int64) for part in (old, new)])
    expected = old | {"indices": indices, "values": np.concatenate([old["values"], new["values"]])}
    assert_op(daemon, "sparse_append", arrays, {"max_indices": len(indices)}, body_format, expected)
    reply = daemon.call("sparse_append", arrays, {"max_indices": len(indices) - 1}, body_format)
    assert_refused(reply, [400], "max_indices")


def checks(daemon):
    for check in (sparse_reshape, sparse_sort, sparse_validate, sparse_append):
        for options in dtypes_and_formats(["json", "npz"]):
            yield from seeded(check, daemon, 8, **options)
        yield from seeded(check, daemon, 4, dtype="float32", body_format="npz", count=150_001)
