"""Images that must give Pillow's pixels, and those that are damaged, too large or out of time."""

import io
import struct
import zlib

import numpy as np
import urllib3
from cases import Random, assert_same
from daemon import npy_bytes
from PIL import Image

from soak.client import Client, assert_error

SIZE = (480, 640)
# Where a PNG's first chunk has its name, its sizes and its checksum.
NAME_AT, SIZES_AT, CHECKSUM_AT = 12, 16, 29


def file_of(size: tuple[int, int], kind: str, *, progressive: bool = False) -> bytes:
    coarse = np.random.default_rng(size).integers(0, 256, (60, 80, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(coarse).resize(size[::-1]).save(file, kind, progressive=progressive)
    return file.getvalue()


def pixels_of(file: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(file)))


# Made ahead, since a connection that idles for a second may be evicted.
PNG = file_of(SIZE, "PNG")
FILES = [PNG, file_of(SIZE, "JPEG"), file_of(SIZE, "JPEG", progressive=True), file_of(SIZE, "WEBP")]
PIXELS = {file: pixels_of(file) for file in FILES}
SLOW_FILE = file_of((2400, 3200), "JPEG", progressive=True)


def any_file(random: Random) -> bytes:
    return FILES[random.integers(len(FILES))]


def image_body(client: Client, random: Random) -> str:
    file = any_file(random)
    op = str(random.choice(["identity", "decode_image"]))
    assert_same(client.post(op, file, {"format": "npy"}).array(), PIXELS[file])
    return "200"


def image_batch(client: Client, random: Random) -> str:
    files = [any_file(random) for _ in range(random.integers(2, 9))]
    body, content_type = urllib3.encode_multipart_formdata([("x", ("photo", file)) for file in files])
    reply = client.post("decode_image", body, {"format": "npy"}, {"Content-Type": content_type})
    assert_same(reply.array(), np.stack([PIXELS[file] for file in files]))
    return "200"


def image_resized(client: Client, random: Random) -> str:
    file = any_file(random)
    height, width = (int(side) for side in random.integers(1, 800, 2))
    reply = client.post("resize_image", file, {"size": (height, width), "format": "npy"})
    expected = Image.fromarray(PIXELS[file]).resize((width, height), Image.Resampling.BILINEAR)
    assert_same(reply.array(), np.asarray(expected))
    return "200"


def image_reply(client: Client, random: Random) -> str:
    pixels = PIXELS[any_file(random)]
    kind, tolerance = ("png", 0) if random.random() < 0.5 else ("jpeg", 2)
    reply = client.post("identity", npy_bytes(pixels), {"format": kind}).checked()
    distance = np.abs(pixels_of(reply.body).astype(int) - pixels).mean()
    assert distance <= tolerance, f"the {kind} is off by {distance}"
    return "200"


def image_cut_off(client: Client, random: Random) -> str:
    file = any_file(random)
    reply = client.post("decode_image", file[: random.integers(16, len(file) - 16)])
    return assert_error(reply, 400, "malformed_body")


def image_bomb(client: Client, _: Random) -> str:
    file = bytearray(PNG)
    struct.pack_into(">II", file, SIZES_AT, 60_000, 60_000)
    struct.pack_into(">I", file, CHECKSUM_AT, zlib.crc32(file[NAME_AT:CHECKSUM_AT]))
    return assert_error(client.post("decode_image", bytes(file)), 413, "too_large")


def image_deadline(client: Client, _: Random) -> str:
    reply = client.post("decode_image", SLOW_FILE, {"timeout_ms": 10, "format": "png"})
    return assert_error(reply, 504, "deadline_exceeded")


KINDS = [image_body, image_cut_off, image_batch, image_bomb, image_resized, image_deadline, image_reply]
