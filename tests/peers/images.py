"""Makes image files for the checks, and says what Pillow reads from them."""

import base64
import io
import json
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from cases import SkipError
from PIL import ExifTags, Image, ImageOps

FORMATS = ("JPEG", "PNG", "WEBP")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def photo(height: int, width: int, channels: int = 3, seed: int = 0) -> np.ndarray:
    """uint8 [H,W,C] with smooth areas and grain, which codecs treat as they treat a photo."""
    rng = np.random.default_rng(seed)
    coarse = rng.integers(0, 256, (channels, height // 24 + 2, width // 24 + 2), np.uint8)
    planes = [Image.fromarray(plane).resize((width, height), Image.Resampling.BICUBIC) for plane in coarse]
    return (np.dstack(planes) + rng.integers(-6, 7, (height, width, channels))).clip(0, 255).astype(np.uint8)


def encode(
    image: Image.Image | np.ndarray, kind: str, orientation: int | None = None, **options: Any
) -> bytes:
    if orientation is not None:
        options["exif"] = Image.Exif()
        options["exif"][ExifTags.Base.Orientation] = orientation
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def upright(file: bytes) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(io.BytesIO(file)))


def pillow_pixels(file: bytes, mode: str = "RGB") -> np.ndarray:
    """Pillow's pixels, but with the high byte of 16-bit grey, which Pillow clips."""
    image = upright(file)
    if image.mode == "I;16":
        grey = np.asarray(image)
        alpha = np.where(grey == image.info.get("transparency", -1), 0, 255)
        image = Image.fromarray(np.dstack([grey >> 8, alpha]).astype(np.uint8))
    # Pillow warns of a translucent palette that is not converted to RGBA first.
    return np.asarray((image.convert("RGBA") if image.mode == "P" else image).convert(mode))


def as_json(files: bytes | list[bytes], name: str = "x") -> bytes:
    """A request with one file as a string, or with a list of them."""

    def string(file: bytes) -> dict[str, str]:
        return {"b64": base64.b64encode(file).decode()}

    return json.dumps(
        {name: string(files) if isinstance(files, bytes) else list(map(string, files))}
    ).encode()


def samples() -> list[Path]:
    folder = Path(os.environ.get("TENSOR_SAMPLES", "")) / "images"
    if not folder.is_dir():
        raise SkipError(f"there is no {folder}")
    return sorted(path for path in folder.iterdir() if path.suffix in (".jpg", ".png", ".webp"))
