"""Jobs on photos: from a JPEG to a classifier's input, and from pixels to a small image."""

import io
from collections.abc import Callable, Iterator, Mapping

import cv2
import numpy as np
import pyvips
import torch
from peers.growth import photo, photo_file
from PIL import Image
from torchvision.io import decode_jpeg
from torchvision.transforms.v2 import functional as transforms

from bench.case import Case, Variant

FULL_HD, TWELVE_MEGAPIXELS = (1080, 1920), (3000, 4000)
SIZE, CROP = 256, 224
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
SCALE, SHIFT = (1 / (255 * STD))[:, None, None], (-MEAN / STD)[:, None, None]


def within(levels: float) -> Callable[[str, np.ndarray, np.ndarray], str | None]:
    """Libraries filter and round in their own ways, so pixels may be this far apart on average."""

    def judge(_: str, theirs: np.ndarray, ours: np.ndarray) -> str | None:
        if (theirs.dtype, theirs.shape) != (ours.dtype, ours.shape) or not theirs.flags.c_contiguous:
            return f"is not row-major {ours.dtype} {ours.shape}, as tensord's is"
        apart = np.abs(theirs.astype(np.float32) - ours) / (1 if ours.dtype == np.uint8 else SCALE)
        return f"is {apart.mean():.2f} levels from tensord's on average" if apart.mean() > levels else None

    return judge


SAME, ROUNDED, FILTERED = within(0.001), within(0.5), within(4)


def resized_size(height: int, width: int) -> tuple[int, int]:
    """The width comes first, as Pillow and OpenCV take it."""
    return SIZE * width // min(height, width), SIZE * height // min(height, width)


def normalised_centre(pixels: np.ndarray) -> np.ndarray:
    top, left = (round((side - CROP) / 2) for side in pixels.shape[:2])
    planes = pixels[top : top + CROP, left : left + CROP].transpose(2, 0, 1).astype(np.float32, order="C")
    planes *= SCALE
    planes += SHIFT
    return planes[None]


def file_variants(file: bytes, shape: tuple[int, int], drafts: bool) -> Iterator[Variant]:
    size, data = resized_size(*shape), np.frombuffer(file, np.uint8).copy()
    # A cached result would be no decoding at all.
    pyvips.cache_set_max(0)

    def by_torchvision() -> torch.Tensor:
        centre = transforms.center_crop(
            transforms.resize(decode_jpeg(torch.from_numpy(data)), [SIZE]), [CROP]
        )
        planes = centre.contiguous().float()
        return planes.mul_(torch.from_numpy(SCALE)).add_(torch.from_numpy(SHIFT))[None]

    def by_pillow() -> np.ndarray:
        image = Image.open(io.BytesIO(file))
        if drafts:
            image.draft("RGB", size)
        return normalised_centre(np.asarray(image.resize(size, Image.BILINEAR)))

    def by_opencv() -> np.ndarray:
        pixels = cv2.imdecode(data, cv2.IMREAD_REDUCED_COLOR_8 if drafts else cv2.IMREAD_COLOR)
        return normalised_centre(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)[..., ::-1])

    def by_libvips() -> np.ndarray:
        image = pyvips.Image.thumbnail_buffer(file, size[0], height=size[1], size="force")
        return normalised_centre(image.numpy())

    yield Variant("Pillow", "draft, resize" if drafts else "resize", by_pillow, SAME)
    yield Variant("OpenCV", "imdecode, INTER_AREA", by_opencv, FILTERED)
    if drafts:
        yield Variant("libvips", "thumbnail", by_libvips, FILTERED)
    else:
        yield Variant("torchvision", "decode_jpeg, v2 transforms", by_torchvision, ROUNDED)


def imagenet_input(summary: str, shape: tuple[int, int], drafts: bool) -> Case:
    file = photo_file(*shape)
    variants = file_variants(file, shape, drafts)
    query = {"draft": "true"} if drafts else {}
    return Case("imagenet_input", summary, {}, query, ("y",), variants, is_job=True, body=file)


def pixel_variants(pixels: np.ndarray) -> Iterator[Variant]:
    size, image = resized_size(*pixels.shape[:2]), Image.fromarray(pixels)
    channels_last = torch.from_numpy(pixels)[None].permute(0, 3, 1, 2)

    def by_torchvision() -> torch.Tensor:
        return transforms.resize(channels_last, [SIZE])[0].permute(1, 2, 0).contiguous()

    yield Variant("torchvision", "v2 resize, channels last", by_torchvision, ROUNDED)
    yield Variant("Pillow", "resize", lambda: np.asarray(image.resize(size, Image.BILINEAR)))
    yield Variant(
        "OpenCV", "INTER_AREA", lambda: cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), FILTERED
    )


def resize_image() -> Case:
    pixels = np.array(photo(*TWELVE_MEGAPIXELS))
    summary, variants = f"12 megapixels to {SIZE}", pixel_variants(pixels)
    return Case("resize_image", summary, {"x": pixels}, {"size": SIZE}, ("y",), variants, is_job=True)


CASES: Mapping[str, Callable[[], Case]] = {
    "imagenet_input": lambda: imagenet_input("a 1080p JPEG", FULL_HD, drafts=False),
    "imagenet_input_draft": lambda: imagenet_input("a JPEG of 12 megapixels", TWELVE_MEGAPIXELS, drafts=True),
    "resize_image": resize_image,
}
