"""Decodes an image file into the pixels that its owner sees."""

import io
import mmap
import re
import struct
import warnings
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, lru_cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from tagfix.errors import TagfixError, import_extra
from tagfix.formats import RAW_SUFFIXES, open_file

MAX_PIXELS = 300_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"hevm", b"hevs", b"mif1", b"msf1")
BACKGROUND, DARK_BACKGROUND = "white", "#404040"
NEARLY_WHITE = 224
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = (5, 6, 7, 8)
MAX_PREVIEWS = 500
JPEG_HEADER_BYTES = 2**19

# Pillow's own limit would refuse a phone's 200-megapixel photo, and its warnings name no file.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", module=r"PIL\.")


def open_image(file: BinaryIO) -> Image.Image:
    """Reads only the header. The kind is told from the content, since phones put HEIC into `.jpg` files."""
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        file.seek(4)
        if file.read(4) != b"ftyp" or file.read(4) not in HEIF_BRANDS:
            raise
    _register_heif()
    return Image.open(file, formats=["HEIF"])


@cache
def _register_heif() -> None:
    """pillow-heif is kept up to date, but brings a GPL encoder. pi-heif is its discontinued decoder alone."""
    for module in ("pillow_heif", "pi_heif"):
        with suppress(ImportError):
            return import_module(module).register_heif_opener()
    import_extra("pillow_heif", "heic", "reading HEIC")


def load_image(path: Path | str, max_side: int | None = None) -> Image.Image:
    """The picture as upright, opaque sRGB, shrunk to fit `max_side`. Of an animation, the first frame."""
    path = Path(path)
    try:
        if path.suffix.lower() in RAW_SUFFIXES:
            return _raw_preview(path, max_side)
        with open_file(path) as file, open_image(file) as image:
            return _decode(image, max_side)
    except TagfixError as error:
        raise TagfixError(f"{path}: {error}") from error
    except (Image.DecompressionBombError, MemoryError) as error:
        raise TagfixError(
            f"{path}: too large to decode (the limit is {MAX_PIXELS // 10**6} megapixels): use a smaller copy"
        ) from error
    except FileNotFoundError as error:
        raise TagfixError(f"{path}: no such image: put it back, or name its folder with --images") from error
    except UnidentifiedImageError as error:
        raise TagfixError(f"{path}: holds no picture that tagfix can read: save a copy as JPEG") from error
    except Exception as error:  # Decoders meet damaged files with errors of every type.
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise TagfixError(f"{path}: cannot be read ({cause}): repair or replace the file") from error


def image_size(path: Path | str) -> tuple[int, int] | None:
    """The upright width and height, from the header; of a RAW file, its preview's. `None` if unreadable."""
    try:
        if Path(path).suffix.lower() in RAW_SUFFIXES:
            return _raw_preview(Path(path), None).size
        with open_file(path) as file, open_image(file) as image:
            # Pillow would decode a PNG to look for Exif data after its pixels, and turns a TIFF by itself.
            has_turn = "exif" in image.info and _orientation(image) in SIDEWAYS
            return (image.height, image.width) if has_turn else image.size
    except Exception:  # Decoders meet damaged files with errors of every type.
        return None


def _decode(image: Image.Image, max_side: int | None, orientation: int | None = None) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if max_side:
        image.draft(None, _fit(image.size, max_side))
    image.load()
    turn = TURNS.get(_orientation(image) or orientation or 1)
    profile = image.info.get("icc_profile")
    image = _eight_bit(image)
    if max_side and max(image.size) > max_side:
        image = image.resize(_fit(image.size, max_side), Image.Resampling.BICUBIC, reducing_gap=2)
    image = _srgb(image, profile)
    image.info = {}
    return image if turn is None else image.transpose(turn)


def _fit(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    scale = min(1, max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _orientation(image: Image.Image) -> int | None:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):  # Broken metadata is no reason to lose the picture.
        return None


def _eight_bit(image: Image.Image) -> Image.Image:
    """The image as L, LA, RGB, RGBA or CMYK."""
    if image.mode[0] in "IF":
        values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        if image.mode.startswith("I;16"):
            white = 2.0 ** getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, [16])[0] - 1
        else:  # 32-bit files state no range.
            white = max(float(values.max()), 1.0)
        grey = Image.fromarray((values.astype(np.float32) * (255 / white) + 0.5).clip(0, 255).astype("u1"))
        if "transparency" in image.info:
            grey.putalpha(Image.fromarray(values != image.info["transparency"]))
        return grey
    grey_scale = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        mode = "LA" if grey_scale else "RGBA"
    else:
        mode = "L" if grey_scale else "CMYK" if image.mode == "CMYK" else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    alpha = image.getchannel("A") if image.mode.endswith("A") else None
    if alpha:
        image = image.convert(image.mode[:-1])
    transform = _to_srgb(profile, image.mode) if isinstance(profile, bytes) else None
    image = transform.apply(image) if transform else image.convert("RGB")
    return _on_background(image, alpha) if alpha else image


def _on_background(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """White, unless the picture would vanish on it, as a white icon does."""
    shown = Image.composite(image, Image.new("RGB", image.size, BACKGROUND), alpha)
    if alpha.getbbox() and np.asarray(shown).min() > NEARLY_WHITE:
        return Image.composite(image, Image.new("RGB", image.size, DARK_BACKGROUND), alpha)
    return shown


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or meant for another mode, which viewers ignore too."""
    try:
        # Without its one-pixel cache, a transform can be shared between threads.
        return ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None


def _raw_preview(path: Path, max_side: int | None) -> Image.Image:
    """Every maker embeds whole JPEGs, each in a place of its own: take the largest that decodes."""
    with open_file(path) as file, _mapped(file) as data:
        starts = [match.start() for match in islice(re.finditer(b"\xff\xd8\xff", data), MAX_PREVIEWS)]
        areas = {start: _jpeg_area(data[start : start + JPEG_HEADER_BYTES]) for start in starts}
        for start in sorted(filter(areas.get, starts), key=lambda start: -areas[start]):
            try:
                with Image.open(io.BytesIO(data[start:]), formats=["JPEG"]) as preview:
                    return _decode(preview, max_side, _raw_orientation(data))
            except OSError:
                continue
    # Some DNG and NEF files hold only an uncompressed thumbnail, as their first TIFF page.
    with open_file(path) as file, Image.open(file, formats=["TIFF"]) as thumbnail:
        return _decode(thumbnail, max_side)


def _mapped(file: BinaryIO) -> AbstractContextManager[mmap.mmap | bytes]:
    if isinstance(file, io.BytesIO):
        return nullcontext(file.getvalue())
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _jpeg_area(header: bytes) -> int:
    """0 for chance bytes, and for sensor data, which is lossless JPEG of more than 8 bits."""
    try:
        with Image.open(io.BytesIO(header), formats=["JPEG"]) as image:
            return image.width * image.height
    except (OSError, ValueError, Image.DecompressionBombError):
        return 0


def _raw_orientation(data: mmap.mmap | bytes) -> int | None:
    """From the first TIFF directory. Canon's CR3 keeps that in its CMT1 box; others vary the magic number."""
    start = 0 if data[:2] in (b"II", b"MM") else data.find(b"CMT1", 0, 2**16) + 4
    if not (order := {b"II": "<", b"MM": ">"}.get(data[start : start + 2])):
        return None
    try:
        directory = start + struct.unpack_from(f"{order}I", data, start + 4)[0]
        for entry in range(struct.unpack_from(f"{order}H", data, directory)[0]):
            tag, _, _, value = struct.unpack_from(f"{order}HHIH", data, directory + 2 + 12 * entry)
            if tag == ExifTags.Base.Orientation:
                return value
    except struct.error:
        pass
    return None
