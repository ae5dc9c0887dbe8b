"""The peer for photos. PEER_LIBRARY names its one image library, and PEER_MODEL_PORT where its model is."""

import asyncio
import io
import os
import re
from collections.abc import Callable

import numpy as np
import orjson
from fastapi import Request, Response
from peer_app import FLOAT32, MEAN, STD, app, npy_response

SIZE, CROP, BEST = 256, 224, 5
SHAPE = (1, 3, CROP, CROP)
SCALE, SHIFT = (1 / (255 * STD))[:, None, None], (-MEAN / STD)[:, None, None]
LABELS = [f"class {number}" for number in range(1000)]
JSON_LENGTH = re.compile(rb"\ninference-header-content-length: *(\d+)", re.IGNORECASE)
BODY_LENGTH = re.compile(rb"\ncontent-length: *(\d+)", re.IGNORECASE)

# From a JPEG to the resized centre, as uint8 with the channels last.
Cropper = Callable[[bytes], np.ndarray]


def resized_size(width: int, height: int) -> tuple[int, int]:
    return SIZE * width // min(width, height), SIZE * height // min(width, height)


def margin(side: int) -> int:
    return round((side - CROP) / 2)


def centre(pixels: np.ndarray) -> np.ndarray:
    top, left = map(margin, pixels.shape[:2])
    return pixels[top : top + CROP, left : left + CROP]


def with_torchvision() -> Cropper:
    import warnings

    import torch
    from torchvision.io import decode_jpeg
    from torchvision.transforms.v2.functional import resize

    warnings.filterwarnings("ignore", "The given buffer is not writable")

    def crop(file: bytes) -> np.ndarray:
        resized = resize(decode_jpeg(torch.frombuffer(file, dtype=torch.uint8)), [SIZE])
        return centre(resized.numpy().transpose(1, 2, 0))

    return crop


def with_opencv() -> Cropper:
    import cv2

    cv2.setNumThreads(1)

    def crop(file: bytes) -> np.ndarray:
        pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
        return centre(cv2.resize(pixels, resized_size(*pixels.shape[1::-1]), interpolation=cv2.INTER_AREA))

    return crop


def with_pillow() -> Cropper:
    from PIL import Image

    def crop(file: bytes) -> np.ndarray:
        image = Image.open(io.BytesIO(file))
        return centre(np.asarray(image.resize(resized_size(*image.size), Image.BILINEAR)))

    return crop


def with_libvips() -> Cropper:
    import pyvips

    # A cached result would be no decoding at all.
    pyvips.cache_set_max(0)

    def crop(file: bytes) -> np.ndarray:
        # `thumbnail` would decode at a fraction of the size, which is another job: tensord's `draft`.
        image = pyvips.Image.jpegload_buffer(file, access="sequential")
        width, height = resized_size(image.width, image.height)
        resized = image.resize(width / image.width, vscale=height / image.height, kernel="linear")
        return resized.crop(margin(width), margin(height), CROP, CROP).numpy()

    return crop


LIBRARIES = {
    "torchvision": with_torchvision,
    "OpenCV": with_opencv,
    "Pillow": with_pillow,
    "libvips": with_libvips,
}
crop_of = LIBRARIES[os.environ["PEER_LIBRARY"]]()


def prepare(file: bytes, batch: np.ndarray) -> None:
    batch[0] = crop_of(file).transpose(2, 0, 1)
    batch *= SCALE
    batch += SHIFT


@app.post("/v1/ops/imagenet_input")
async def imagenet_input(request: Request) -> Response:
    response, batch = npy_response(SHAPE, FLOAT32)
    prepare(await request.body(), batch)
    return response


idle_connections: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []


async def infer(batch: np.ndarray) -> np.ndarray:
    """Kept connections on bare streams, which do less for a call than any HTTP client library."""
    tensor = {"name": "input", "datatype": "FP32", "shape": batch.shape}
    inputs = [tensor | {"parameters": {"binary_data_size": batch.nbytes}}]
    header = orjson.dumps(
        {"inputs": inputs, "outputs": [{"name": "logits", "parameters": {"binary_data": True}}]}
    )
    start = (
        b"POST /v2/models/instant/infer HTTP/1.1\r\nHost: model\r\nContent-Length: %d\r\n"
        b"Inference-Header-Content-Length: %d\r\n\r\n%b"
    ) % (len(header) + batch.nbytes, len(header), header)
    if idle_connections:
        reader, writer = idle_connections.pop()
    else:
        reader, writer = await asyncio.open_connection("127.0.0.1", int(os.environ["PEER_MODEL_PORT"]))
    writer.writelines((start, batch.data.cast("B")))
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(BODY_LENGTH.search(head)[1]))
    idle_connections.append((reader, writer))
    json_length = int(JSON_LENGTH.search(head)[1])
    (output,) = orjson.loads(body[:json_length])["outputs"]
    return np.frombuffer(body, FLOAT32, offset=json_length).reshape(output["shape"])


@app.post("/v1/ops/classify")
async def classify(request: Request) -> Response:
    batch = np.empty(SHAPE, FLOAT32)
    prepare(await request.body(), batch)
    (logits,) = await infer(batch)
    weights = np.exp(logits - logits.max())
    best = np.argpartition(logits, -BEST)[-BEST:]
    best = best[np.argsort(-logits[best])]
    results = {
        "probabilities": {"dtype": "float32", "shape": (1, BEST), "data": weights[best] / weights.sum()},
        "classes": {"dtype": "int64", "shape": (1, BEST), "data": best},
        "labels": {"dtype": "string", "shape": (1, BEST), "data": [LABELS[each] for each in best]},
    }
    return Response(orjson.dumps(results, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")
