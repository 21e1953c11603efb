"""The images that a frame holds itself: as a file's bytes, as `datasets` has them, or as pixels."""

import hashlib
import io
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from tagfix.errors import TagfixError
from tagfix.formats.common.suffixes import suffix_by_content

FOLDER = "images"
NAME_DIGITS = 16


def is_picture(value: object) -> bool:
    is_stored = isinstance(value, dict) and value.keys() == {"bytes", "path"}
    return is_stored or isinstance(value, bytes | Image.Image | np.ndarray)


def path_of(value: object) -> str | None:
    """The file of an image that `datasets` only names."""
    return value["path"] if isinstance(value, dict) and not value["bytes"] else None


def name_of(value: Any) -> str:
    """Equal images get equal names, so that a frame's order does not matter."""
    if isinstance(value, dict | bytes):
        content = file_of(value)
        suffix = suffix_by_content(content)
    else:
        pixels, suffix = _pixels(value), ".png"
        content = repr((pixels.mode, pixels.size)).encode() + pixels.tobytes()
    return f"{FOLDER}/{hashlib.sha256(content).hexdigest()[:NAME_DIGITS]}{suffix}"


def file_of(value: Any) -> bytes:
    if isinstance(value, dict | bytes):
        return value["bytes"] if isinstance(value, dict) else value
    _pixels(value).save(out := io.BytesIO(), "PNG", compress_level=1)
    return out.getvalue()


def _pixels(value: object) -> Image.Image:
    if isinstance(value, np.ndarray):
        if value.dtype != np.uint8 or value.ndim < 2 or value.shape[2:] not in ((), (3,), (4,)):
            cause = f"an image is an array of {value.dtype} with the shape {value.shape}"
            raise TagfixError(f"the frame: {cause}; give uint8 as (height, width) or (height, width, 3)")
        return Image.fromarray(value)
    if not isinstance(value, Image.Image):
        raise TagfixError(f"the frame: a {type(value).__name__} stands among its images; correct that row")
    upright = ImageOps.exif_transpose(value)
    if upright.mode in ("L", "LA", "RGB", "RGBA", "I;16"):
        return upright
    return upright.convert("RGBA" if upright.has_transparency_data else "RGB")
