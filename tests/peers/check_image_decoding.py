"""decode_image against Pillow, on generated files and on the samples in TENSOR_SAMPLES."""

import io
import json
import re
import struct
import zlib
from functools import partial

import numpy as np
from cases import assert_same
from images import FORMATS, PNG_SIGNATURE, as_json, encode, photo, pillow_pixels, png_chunk, samples, upright
from PIL import Image, PngImagePlugin

BACKGROUND = (250, 120, 3)
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
# What Pillow does not read either.
REFUSED_SAMPLES = {"monkey12.jpg": (415, "12 bits")}


def decode(daemon, files, **query):
    return daemon.post("decode_image", as_json(files), {"format": "npy", **query})


def gives(daemon, files, expected, **query):
    assert_same(decode(daemon, files, **query).array(), expected)


def refuses(daemon, files, status, pattern, **query):
    reply = decode(daemon, files, **query)
    assert reply.status == status, f"{reply.status} {reply.body[:200]!r}"
    assert re.search(pattern, json.loads(reply.body)["error"]), reply.body


def png_depth(file):
    return file[24] if file.startswith(PNG_SIGNATURE) else 8


def with_alpha(file):
    """Pillow misses a transparent grey of 2 or 4 bits, since it scales the pixels and not that grey."""
    image = upright(file)
    if image.mode == "L" and "transparency" in image.info:
        image.info["transparency"] *= 255 // (2 ** png_depth(file) - 1)
        return np.asarray(image.convert("RGBA"))
    return pillow_pixels(file, "RGBA")


def check_stored(daemon, file):
    image, depth = upright(file), png_depth(file)
    found, expected = decode(daemon, file, mode="stored").array(), np.asarray(image)
    if depth == 16 and image.mode != "I;16":
        # Pillow keeps the high byte, and makes RGBA of grey with alpha.
        assert found.dtype == np.uint16
        expected = expected[..., 2:] if found.shape[2] == 2 else expected
        found = (found >> 8).astype(np.uint8)
    elif image.mode == "1":
        expected = (expected != 0).astype(np.uint8)
    elif image.mode == "L":
        expected = expected // (255 // (2**depth - 1))
    assert_same(found, expected)


def equals_pillow(daemon, file):
    rgb, rgba = pillow_pixels(file), with_alpha(file)
    gives(daemon, file, rgb)
    gives(daemon, file, rgb[..., ::-1], mode="bgr")
    gives(daemon, file, pillow_pixels(file, "L"), mode="gray")
    gives(daemon, file, rgba, mode="rgba")
    check_stored(daemon, file)
    flat = Image.new("RGB", rgb.shape[1::-1], BACKGROUND)
    flat.paste(Image.fromarray(rgba), mask=Image.fromarray(rgba))
    gives(daemon, file, np.asarray(flat), background=BACKGROUND)
    gives(daemon, file, np.asarray(flat)[..., ::-1], background=BACKGROUND, mode="bgr")
    gives(daemon, file, np.asarray(flat.convert("L")), background=BACKGROUND, mode="gray")


def with_text(key, text, *, packed=False, international=False):
    info = PngImagePlugin.PngInfo()
    (info.add_itxt if international else info.add_text)(key, text, zip=packed)
    return encode(photo(5, 9), "PNG", pnginfo=info)


def turned_files():
    for kind in FORMATS:
        for orientation in range(10):
            yield f"{kind} turned {orientation}", encode(photo(37, 50), kind, orientation)
        yield f"{kind} with EXIF against XMP", encode(photo(5, 9), kind, 1, xmp=XMP)
    for kind in ("JPEG", "WEBP"):
        yield f"{kind} with XMP", encode(photo(5, 9), kind, xmp=XMP)
    yield "XMP as an element", encode(photo(5, 9), "JPEG", xmp=b"<tiff:Orientation>8</tiff:Orientation>")
    little = b"II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 4, 1, 7, 0)
    yield "little-endian EXIF with a long", encode(photo(5, 9), "JPEG", exif=b"Exif\0\0" + little)
    plain = encode(photo(5, 9), "PNG")
    yield "eXIf after the pixels", plain[:-12] + png_chunk(b"eXIf", little) + plain[-12:]
    profile = f"\nexif\n{len(little) + 6:8}\n457869660000\n{little.hex()}\n"
    for packed in (False, True):
        yield "ImageMagick's EXIF", with_text("Raw profile type exif", profile, packed=packed)
        yield "PNG with XMP", with_text("XML:com.adobe.xmp", XMP.decode(), packed=packed, international=True)
    yield "turned 16 bits", encode(photo(20, 9)[..., 0].astype(np.uint16) * 251, "PNG", 6)


def kinds_of_files():
    pixels, clear = photo(45, 70), photo(45, 70, 4)
    for subsampling in range(3):
        for progressive in (False, True):
            yield "JPEG", encode(pixels, "JPEG", subsampling=subsampling, progressive=progressive)
    yield "JPEG of RGB", encode(pixels, "JPEG", keep_rgb=True)
    yield "JPEG with restarts", encode(pixels, "JPEG", restart_marker_blocks=3)
    yield "a photo", encode(photo(1080, 1920), "JPEG", 6, quality=95)
    inks = np.random.default_rng(0).integers(0, 256, (300, 300, 4), np.uint8)
    yield "CMYK", encode(Image.frombytes("CMYK", (300, 300), inks.tobytes()), "JPEG", 8, quality=100)
    for kind in FORMATS:
        yield f"grey {kind}", encode(pixels[..., 0], kind, 5)
        yield f"{kind} of one pixel", encode(pixels[:1, :1], kind)
    palette = Image.fromarray(pixels).quantize(16)
    yield "a transparent index", encode(palette, "PNG", transparency=3)
    yield "a translucent palette", encode(palette, "PNG", transparency=bytes(range(0, 250, 25)))
    yield "a transparent colour", encode(pixels, "PNG", transparency=tuple(pixels[3, 3].tolist()))
    yield "grey with alpha", encode(clear[..., :2], "PNG", 3)
    yield "RGBA", encode(clear, "PNG", 7)
    for lossless in (False, True):
        yield "WebP with alpha", encode(clear, "WEBP", lossless=lossless)
    framed = np.pad(clear, ((6, 3), (10, 4), (0, 0)))
    later = [Image.fromarray(photo(*framed.shape, seed=1))]
    for kind in ("PNG", "WEBP"):
        yield f"animated {kind}", encode(framed, kind, save_all=True, append_images=later, lossless=True)
    yield "MPO", encode(pixels, "MPO", save_all=True, append_images=[Image.fromarray(photo(9, 9))])


def oddities():
    """Each with the clean file whose pixels it must give."""
    pixels = photo(45, 70)
    for kind in FORMATS:
        clean = encode(pixels, kind)
        yield f"{kind} with a trailer", clean + b"\0\xff\xda\xff\xd8 SEFT" * 999, clean
        yield f"{kind} with a profile of 2 MB", encode(pixels, kind, icc_profile=bytes(2 << 20)), clean
        yield (
            f"{kind} with cut-off EXIF",
            encode(pixels, kind, exif=b"Exif\0\0MM\0*\0\0\0\x08\0\x09\x01"),
            clean,
        )
    jpeg, png = encode(pixels, "JPEG"), encode(pixels, "PNG")
    for marker in (b"\xff\xdb", b"\xff\xda", b"\xff\xd9"):
        yield "stray bytes", jpeg.replace(marker, bytes(20) + marker, 1), jpeg
        yield "fill bytes", jpeg.replace(marker, b"\xff\xff" + marker, 1), jpeg
    yield "a comment with a wrong checksum", png[:-12] + b"\0\0\0\2tEXta\0\0\0\0\0" + png[-12:], png
    stripes = np.repeat(photo(1, 200), 9, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in stripes))
    clean = encode(stripes, "PNG")
    yield "too small a window", clean[:33] + png_chunk(b"IDAT", b"\x08\x1d" + rows[2:]) + clean[-12:], clean
    yield "a chunk of 9 MB", png[:33] + png_chunk(b"prVt", bytes(9 << 20)) + png[33:], png


def bad_files():
    pixels = photo(90, 70)
    files = {kind: encode(pixels, kind) for kind in FORMATS}
    files["progressive"] = encode(pixels, "JPEG", progressive=True)
    files["lossless"] = encode(pixels, "WEBP", lossless=True)
    for name, file in files.items():
        for size in (12, 30, len(file) // 2, len(file) - 2, len(file) - 1):
            yield f"{name} cut to {size}", file[:size], 400, "cut off"
    jpeg, png, progressive = files["JPEG"], files["PNG"], files["progressive"]
    yield "a JPEG with a hole", jpeg[:-300] + jpeg[-2:], 400, "damaged"
    yield "a PNG with a changed byte", png[:999] + bytes([png[999] ^ 1]) + png[1000:], 400, "damaged"
    yield "a WebP of zeros", files["lossless"][:26].ljust(len(files["lossless"]), b"\0"), 400, "damaged"
    size = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0))
    bomb = PNG_SIGNATURE + size + png_chunk(b"IDAT", zlib.compress(bytes(1 << 20))) + png[-12:]
    yield "a PNG bomb", bomb, 413, "60000 high and 60000 wide.*max_body"
    yield "a JPEG bomb", jpeg.replace(b"\x08\0\x5a\0\x46", b"\x08\xea\x60\xea\x60"), 413, "max_body"
    scan = progressive[progressive.rindex(b"\xff\xda") : -2]
    yield "thousands of scans", progressive[:-2] + scan * 3000 + b"\xff\xd9", 400, "scans"
    for kind in ("GIF", "TIFF", "BMP"):
        yield kind, encode(pixels, kind), 415, f"{kind} .*JPEG, PNG and WebP"
    yield "HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", 415, "HEIC"
    yield "AVIF", b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif", 415, "AVIF"
    yield "the second of two", [jpeg, jpeg[:-300] + jpeg[-2:]], 400, "image 1: .*damaged"
    yield "two sizes", [jpeg, encode(pixels, "PNG", 6)], 400, r"image 1 is uint8 \[70,90,3\]"


def edge_cases(daemon):
    halves = np.repeat(np.uint8([[255, 0]]), 16, 0).repeat(16, 1)
    turned = encode(halves, "JPEG", 6)
    gives(daemon, turned, np.dstack([halves.T] * 3))
    gives(daemon, turned, halves, exif="false", mode="gray")
    deep = np.uint16([[0, 257, 32896, 65535]])
    gives(daemon, encode(deep, "PNG"), np.uint8([[0, 1, 128, 255]]), mode="gray")
    gives(daemon, encode(deep, "PNG"), deep, mode="stored")
    mask = Image.frombytes("P", (3, 1), bytes([0, 1, 20]))
    mask.putpalette(bytes(range(255, 0, -1)))
    gives(daemon, encode(mask, "PNG"), np.uint8([[0, 1, 20]]), mode="stored")


def batch(daemon):
    files = [encode(photo(300, 400, seed=seed), FORMATS[seed % 3]) for seed in range(11)]
    files.append(encode(photo(400, 300), "JPEG", 6))
    gives(daemon, files, np.stack([pillow_pixels(file) for file in files]))
    gives(daemon, files[:1], pillow_pixels(files[0], "L")[None], mode="gray")


def pixels_change_mode(daemon, channels):
    pixels = photo(400, 350, channels).squeeze()
    rgb = np.asarray(Image.fromarray(pixels).convert("RGB"))
    assert_same(daemon.call("decode_image", {"x": pixels}, {"mode": "bgr"}, "npy").array(), rgb[..., ::-1])
    for mode, name in (("rgb", "RGB"), ("gray", "L"), ("rgba", "RGBA")):
        found = daemon.call("decode_image", {"x": pixels}, {"mode": mode}, "npy").array()
        assert_same(found, np.asarray(Image.fromarray(pixels).convert(name)))


def checks(daemon):
    yield "edge cases", partial(edge_cases, daemon)
    yield "a batch", partial(batch, daemon)
    for channels in range(1, 5):
        yield f"pixels of {channels} channels", partial(pixels_change_mode, daemon, channels)
    for name, file in (*turned_files(), *kinds_of_files()):
        yield name, partial(equals_pillow, daemon, file)
    for name, file, clean in oddities():
        yield name, partial(gives, daemon, file, np.asarray(Image.open(io.BytesIO(clean))))
    for name, *case in bad_files():
        yield name, partial(refuses, daemon, *case)
    for path in samples():
        if path.name in REFUSED_SAMPLES:
            yield path.name, partial(refuses, daemon, path.read_bytes(), *REFUSED_SAMPLES[path.name])
        else:
            yield path.name, partial(equals_pillow, daemon, path.read_bytes())
