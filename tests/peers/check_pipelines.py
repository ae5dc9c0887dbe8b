"""The shipped pipelines against NumPy and SciPy."""

import numpy as np
import scipy.sparse
import scipy.special
from cases import assert_op, random_array, seeded


def sizes(random, count, most=12):
    return random.integers(1, most, count).tolist()


def image_to_nchw(daemon, random, size=None):
    image = random_array(random, "uint8", (*(size or sizes(random, 2, 70)), 3))
    mean, std = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
    y = ((image.astype(np.float32) / 255 - mean) / std).transpose(2, 0, 1)[None]
    assert_op(daemon, "image_to_nchw", {"image": image}, {}, "npy", {"y": y})


def batch_to_nchw(daemon, random):
    shape = (*sizes(random, 3), int(random.integers(1, 5)))
    image = random_array(random, "uint8", shape).astype(random.choice(["uint8", "int16", "uint64"]))
    mean, std = random.random((2, shape[3]), np.float32) + 0.5
    y = ((image.astype(np.float32) / 255 - mean) / std).transpose(0, 3, 1, 2)
    assert_op(daemon, "image_to_nchw", {"image": image, "mean": mean, "std": std}, {}, "npz", {"y": y})


def peaks(daemon, random):
    scores = random.random(sizes(random, random.integers(1, 4)), np.float32)
    threshold = round(float(random.random()), 2)
    above = scores > np.float32(threshold)
    expected = {"indices": np.argwhere(above).astype(np.int32), "scores": scores[above]}
    assert_op(daemon, "peaks", {"scores": scores}, {"threshold": threshold}, "npz", expected)


def top_classes(daemon, random):
    logits = random.normal(0, 4, (*sizes(random, 1), random.choice([2, 1000]))).astype(np.float32)
    results = daemon.call("top_classes", {"logits": logits}).arrays()
    classes = np.argsort(-logits, stable=True)[:, :5]
    probabilities = np.take_along_axis(scipy.special.softmax(logits.astype(np.float64), 1), classes, 1)
    np.testing.assert_array_equal(results["classes"], classes)
    np.testing.assert_allclose(results["probabilities"], probabilities, rtol=1e-5)


def yolo_passthrough(daemon, random):
    n, c, h, w, more = sizes(random, 5, 6)
    fine = random_array(random, "float32", (n, 4 * c, 2 * h, 2 * w))
    coarse = random_array(random, "float32", (n, more, h, w))
    stacked = fine.reshape(n, c, 2 * h, 2, 2 * w, 2).transpose(0, 3, 5, 1, 2, 4).reshape(n, 16 * c, h, w)
    y = np.concatenate([stacked, coarse], 1)
    assert_op(daemon, "yolo_passthrough", {"fine": fine, "coarse": coarse}, {}, "npz", {"y": y})


def transposed_conv_input(daemon, random):
    x = random_array(random, "float32", sizes(random, 2))
    strides, pads = sizes(random, 2, 4), sizes(random, 4, 4)
    spread = np.zeros((np.array(x.shape) - 1) * strides + 1, x.dtype)
    spread[:: strides[0], :: strides[1]] = x
    y = np.pad(spread, list(zip(pads[:2], pads[2:], strict=True)))
    assert_op(daemon, "transposed_conv_input", {"x": x}, {"strides": strides, "pads": pads}, "npy", {"y": y})


def canonical_csr(daemon, random):
    shape = np.array(sizes(random, 2))
    indices = random.integers(0, shape, (random.integers(0, 30), 2))
    values = random.integers(1, 9, len(indices))
    empty = np.setdiff1d(np.arange(shape[0]), indices[:, 0])
    rows, columns = np.append(indices[:, 0], empty), np.append(indices[:, 1], 0 * empty)
    csr = scipy.sparse.coo_array((np.append(values, 0 * empty), (rows, columns)), tuple(shape)).tocsr()
    expected = {
        "indptr": csr.indptr.astype(np.int64),
        "columns": csr.indices.astype(np.int64),
        "values": csr.data,
        "shape": shape,
    }
    assert_op(
        daemon, "canonical_csr", {"indices": indices, "values": values, "shape": shape}, {}, "npz", expected
    )


def checks(daemon):
    for recipe in (image_to_nchw, peaks, top_classes, yolo_passthrough, transposed_conv_input, canonical_csr):
        yield from seeded(recipe, daemon, 25)
    yield from seeded(batch_to_nchw, daemon, 25)
    yield from seeded(image_to_nchw, daemon, 1, size=(1080, 1920))
