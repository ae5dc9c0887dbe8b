"""Images in by every way that clients have, and out as files that Pillow reads."""

import base64
import gzip
import io
import json

import numpy as np
import tritonclient.http as triton
import urllib3
from cases import assert_refused, assert_same, seeded
from PIL import Image

KINDS = ["JPEG", "PNG", "WEBP"]
TEXTS = [
    base64.b64encode,
    base64.encodebytes,
    lambda file: base64.urlsafe_b64encode(file).rstrip(b"="),
    lambda file: b"data:application/octet-stream;base64," + base64.b64encode(file),
]


def saved(pixels, kind, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def opened(file):
    return np.asarray(Image.open(io.BytesIO(file)))


def random_pixels(random, *axes):
    return random.integers(0, 256, (*random.integers(1, 120, 2), *axes), np.uint8)


def post_form(daemon, op, files):
    body, content_type = urllib3.encode_multipart_formdata([("x", ("photo", file)) for file in files])
    return daemon.post(op, body, headers={"Content-Type": content_type}).array()


def post_json(daemon, op, x):
    return daemon.post(op, json.dumps({"x": x}).encode()).array()


def infer(daemon, op, strings, shape, binary):
    x = triton.InferInput("x", list(shape), "BYTES")
    x.set_data_from_numpy(np.array(strings, object).reshape(shape), binary_data=binary)
    with triton.InferenceServerClient(f"{daemon.host}:{daemon.port}") as client:
        return client.infer(op, [x]).as_numpy("y")


def infer_bytes(daemon, op, files):
    """As the clients of Triton's DALI backend send files."""
    rows = np.array([list(file.ljust(max(map(len, files)), b"\0")) for file in files], np.uint8)
    x = triton.InferInput("x", list(rows.shape), "UINT8").set_data_from_numpy(rows)
    with triton.InferenceServerClient(f"{daemon.host}:{daemon.port}") as client:
        return client.infer(op, [x]).as_numpy("y")


def one_image(daemon, random, kind):
    file = saved(random_pixels(random, 3), kind)
    pixels = opened(file)
    for op in ("identity", "decode_image"):
        assert_same(post_form(daemon, op, [file]), pixels)
        for body in (file, gzip.compress(file), base64.b64encode(file)):
            assert_same(daemon.post(op, body).array(), pixels)
    assert_same(post_json(daemon, "decode_image", {"b64": base64.b64encode(file).decode()}), pixels)
    assert_same(infer(daemon, "decode_image", [file], (1,), True), pixels[None])
    for text in (write(file) for write in TEXTS):
        assert_same(post_json(daemon, "decode_image", text.decode()), pixels)
        assert_same(infer(daemon, "decode_image", [text], (1,), False), pixels[None])


def batch(daemon, random, op):
    frames = np.moveaxis(random_pixels(random, 3, len(KINDS)), -1, 0)
    files = [saved(frame, kind) for frame, kind in zip(frames, KINDS, strict=True)]
    texts = [base64.b64encode(file).decode() for file in files]
    pixels = np.stack([opened(file) for file in files])
    assert_same(post_form(daemon, op, files), pixels)
    assert_same(post_form(daemon, "identity", files), pixels)
    assert_same(post_json(daemon, op, texts), pixels)
    assert_same(infer_bytes(daemon, op, files), pixels)
    for shape in ((len(files),), (len(files), 1)):
        assert_same(infer(daemon, op, files, shape, True), pixels)
        assert_same(infer(daemon, op, texts, shape, False), pixels)


def written(daemon, x, kind):
    reply = daemon.call("identity", {"x": x}, {"format": kind}).checked()
    assert reply.headers["Content-Type"] == f"image/{kind}"
    return opened(reply.body)


def png_reply(daemon, random, axes):
    pixels = random_pixels(random, *axes)
    expected = pixels[..., 0] if axes == (1,) else pixels
    for dtype in ("uint8", "int16", "uint32", "int64"):
        assert_same(written(daemon, pixels.astype(dtype), "png"), expected)
    assert_same(written(daemon, pixels > 99, "png"), (expected > 99) * np.uint8(255))


def deep_png_reply(daemon, random):
    depths = random.integers(0, 2**16, random.integers(1, 120, 2), np.uint16)
    assert_same(written(daemon, depths, "png").astype(np.uint16), depths)
    assert_refused(daemon.call("identity", {"x": depths | 256}, {"format": "jpeg"}), [406], "0 to 255")


def jpeg_reply(daemon, random, axes):
    pixels = random_pixels(random, *axes)
    assert_same(written(daemon, pixels, "jpeg"), opened(saved(pixels, "JPEG", quality=95, subsampling=0)))


def checks(daemon):
    for kind in KINDS:
        yield from seeded(one_image, daemon, 3, kind=kind)
    for op in ("decode_image", "image_batch"):
        yield from seeded(batch, daemon, 3, op=op)
    for axes in ((), (1,), (2,), (3,), (4,)):
        yield from seeded(png_reply, daemon, 3, axes=axes)
    yield from seeded(deep_png_reply, daemon, 3)
    for axes in ((), (3,)):
        yield from seeded(jpeg_reply, daemon, 5, axes=axes)
