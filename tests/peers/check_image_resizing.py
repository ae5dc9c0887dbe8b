"""resize_image against Pillow, OpenCV and torchvision, and letterbox against the Python that it replaces."""

import io

import cv2
import numpy as np
import torch
from cases import seeded
from PIL import ExifTags, Image, ImageOps
from torchvision.transforms import functional

FILTERS = {
    "nearest": (Image.Resampling.NEAREST, cv2.INTER_NEAREST),
    "bilinear": (Image.Resampling.BILINEAR, cv2.INTER_LINEAR),
    "bicubic": (Image.Resampling.BICUBIC, cv2.INTER_CUBIC),
    "lanczos": (Image.Resampling.LANCZOS, cv2.INTER_LANCZOS4),
}
BOUNDARY = "a-boundary-that-no-image-holds"


def random_side(random, most: int = 400) -> int:
    return int(random.integers(1, random.choice([3, 40, most, most]) + 1))


def random_sides(random, most: int = 400) -> list[int]:
    return [random_side(random, most) for _ in range(random.integers(1, 3))]


def random_pixels(random, shape) -> np.ndarray:
    """Black and white noise makes the filters overshoot most."""
    if random.random() < 0.3:
        return random.integers(0, 2, shape, np.uint8) * np.uint8(255)
    return random.integers(0, 256, shape, np.uint8)


def random_query(random, like: str, filter_name: str) -> dict:
    query = {"like": like, "filter": filter_name, "size": random_sides(random, 150)}
    return query | {"crop": random_sides(random, 120)} if random.random() < 0.5 else query


def random_file(random, orientation: int, kind: str, most: int = 400) -> bytes:
    image = Image.fromarray(random_pixels(random, (random_side(random, most), random_side(random, most), 3)))
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    image = image.convert("L") if random.random() < 0.2 else image
    image.save(file, kind, exif=exif, subsampling=int(random.integers(3)), progressive=random.random() < 0.3)
    return file.getvalue()


def upright(image: Image.Image) -> np.ndarray:
    return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))


def target_size(shape, size: list[int]) -> tuple[int, int]:
    if len(size) == 2:
        return size[0], size[1]
    return int(size[0] * shape[0] / min(shape[:2])), int(size[0] * shape[1] / min(shape[:2]))


def resized(pixels: np.ndarray, query: dict) -> np.ndarray:
    height, width = target_size(pixels.shape, query["size"])
    pillow_filter, opencv_filter = FILTERS[query["filter"]]
    if query["like"] == "pillow":
        planes = [Image.fromarray(plane).resize((width, height), pillow_filter) for plane in pixels.T.mT]
        y = np.stack(planes, axis=-1)
    else:
        y = cv2.resize(pixels, (width, height), interpolation=opencv_filter).reshape(height, width, -1)
    if "crop" not in query:
        return y
    return (
        functional.center_crop(torch.from_numpy(y).permute(2, 0, 1), query["crop"]).permute(1, 2, 0).numpy()
    )


def letterboxed(pixels: np.ndarray, size: list[int], fill: int) -> np.ndarray:
    frame, sides = np.array([size[0], size[-1]]), np.array(pixels.shape[:2])
    height, width = (max(round(side), 1) for side in sides * min(frame / sides))
    margins = [(round(half - 0.1), round(half + 0.1)) for half in (frame - (height, width)) / 2]
    inner = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR).reshape(height, width, -1)
    return np.pad(inner, [*margins, (0, 0)], constant_values=fill)


def assert_pixels(y: np.ndarray, expected: np.ndarray, query: dict, tolerance: int | None = None) -> None:
    if tolerance is None:
        tolerance = int(query["like"] == "opencv" and query["filter"] != "nearest")
    assert (y.dtype, y.shape) == (np.uint8, expected.shape), f"{query}: {y.shape}, not {expected.shape}"
    error = np.abs(y.astype(np.int16) - expected)
    assert error.max() <= tolerance, f"{query}: {np.count_nonzero(error)} differ, by up to {error.max()}"


def post_files(daemon, op: str, files: list[bytes], query: dict) -> dict[str, np.ndarray]:
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="x"; filename="image"\r\n\r\n'.encode()
    body = b"".join(head + file + b"\r\n" for file in files) + f"--{BOUNDARY}--\r\n".encode()
    headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    return daemon.post(op, body, query | {"format": "npz"}, headers).arrays()


def check_pixels(daemon, pixels: np.ndarray, query: dict) -> None:
    assert_pixels(daemon.call("resize_image", {"x": pixels}, query).array(), resized(pixels, query), query)


def of_pixels(daemon, random, like: str, filter_name: str) -> None:
    shape = (random_side(random), random_side(random), random.integers(1, 5))
    check_pixels(daemon, random_pixels(random, shape), random_query(random, like, filter_name))


def of_large_pixels(daemon, random, like: str, filter_name: str) -> None:
    """These take several bands and strips."""
    sides = random.integers(100, 1800, 4).tolist()
    query = {"like": like, "filter": filter_name, "size": sides[2:]}
    check_pixels(daemon, random_pixels(random, (*sides[:2], random.integers(1, 5))), query)


def of_thin_images(daemon, random, filter_name: str) -> None:
    """Pillow changes the order of its passes where the height exceeds 100 widths."""
    narrow = int(random.integers(2, 9))
    long = int(random.choice([100 * narrow, 100 * narrow + 1, 60000]))
    size = [int(random.choice([7, long - 1, long + 1])), int(random.integers(1, 12))]
    query = {"like": "pillow", "filter": filter_name, "size": size}
    pixels = random_pixels(random, (long, narrow, 3))
    check_pixels(daemon, pixels, query)
    check_pixels(daemon, pixels.swapaxes(0, 1).copy(), query | {"size": size[::-1]})
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(pixels)).save(file, "PNG", exif=exif)
    y = post_files(daemon, "resize_image", [file.getvalue()], query)["y"]
    assert_pixels(y, resized(pixels, query), query)


def of_a_pixel_batch(daemon, random, like: str, filter_name: str) -> None:
    batch = random_pixels(random, (random.integers(1, 6), random_side(random), random_side(random), 3))
    query = random_query(random, like, filter_name)
    expected = np.stack([resized(pixels, query) for pixels in batch])
    assert_pixels(daemon.call("resize_image", {"x": batch}, query).array(), expected, query)


def of_files(daemon, random, like: str, filter_name: str) -> None:
    """Each also gives the very bits that its decoded pixels give."""
    for orientation in range(1, 9):
        file = random_file(random, orientation, random.choice(["JPEG", "JPEG", "PNG", "WEBP"]))
        query, pixels = random_query(random, like, filter_name), upright(Image.open(io.BytesIO(file)))
        y = daemon.post("resize_image", file, query | {"format": "npy"}).array()
        assert_pixels(y, resized(pixels, query), query)
        assert_pixels(y, daemon.call("resize_image", {"x": pixels}, query).array(), query, 0)


def of_a_file_batch(daemon, random, like: str, filter_name: str) -> None:
    files = [random_file(random, orientation, "JPEG") for orientation in range(1, 9)]
    query = random_query(random, like, filter_name) | {"crop": random_sides(random, 120)}
    expected = np.stack([resized(upright(Image.open(io.BytesIO(file))), query) for file in files])
    assert_pixels(post_files(daemon, "resize_image", files, query)["y"], expected, query)


def of_drafts(daemon, random, like: str, filter_name: str) -> None:
    for orientation in range(1, 9):
        file = random_file(random, orientation, random.choice(["JPEG"] * 7 + ["PNG"]), 900)
        query = random_query(random, like, filter_name) | {"size": random_sides(random, 90)}
        height, width = target_size(upright(Image.open(io.BytesIO(file))).shape, query["size"])
        image = Image.open(io.BytesIO(file))
        image.draft(None, (height, width) if orientation > 4 else (width, height))
        y = daemon.post("resize_image", file, query | {"draft": "true", "format": "npy"}).array()
        assert_pixels(y, resized(upright(image), query | {"size": [height, width]}), query)


def letterbox_of_pixels(daemon, random) -> None:
    """An image that shrinks gets OpenCV's very bits."""
    pixels = random_pixels(
        random, (random_side(random, 900), random_side(random, 900), random.integers(1, 5))
    )
    query = {"size": random_sides(random), "fill": int(random.integers(256))}
    results = daemon.call("letterbox", {"x": pixels}, query).arrays()
    shrinks = min(pixels.shape[:2]) > max(query["size"])
    assert_pixels(results["y"], letterboxed(pixels, **query), query, int(not shrinks))
    assert results["image_size"].tolist() == list(pixels.shape[:2])


def letterbox_of_files(daemon, random) -> None:
    files = [random_file(random, orientation, "JPEG", 1000) for orientation in range(1, 9)]
    images = [upright(Image.open(io.BytesIO(file))) for file in files]
    results = post_files(daemon, "letterbox", files, {})
    assert_pixels(results["y"], np.stack([letterboxed(pixels, [640], 114) for pixels in images]), {}, 1)
    assert results["image_size"].tolist() == [list(pixels.shape[:2]) for pixels in images]


def checks(daemon):
    for filter_name in FILTERS:
        for like in ("pillow", "opencv"):
            method = {"like": like, "filter_name": filter_name}
            yield from seeded(of_pixels, daemon, 40, **method)
            yield from seeded(of_large_pixels, daemon, 2, **method)
            yield from seeded(of_a_pixel_batch, daemon, 2, **method)
            yield from seeded(of_files, daemon, 4, **method)
            yield from seeded(of_a_file_batch, daemon, 1, **method)
            yield from seeded(of_drafts, daemon, 2, **method)
        yield from seeded(of_thin_images, daemon, 8, filter_name=filter_name)
    yield from seeded(letterbox_of_pixels, daemon, 100)
    yield from seeded(letterbox_of_files, daemon, 4)
