"""Which files are images, by their lower-case suffix."""

import io
from collections import Counter
from collections.abc import Sequence

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
    | {".heic", ".heif", ".hif"}
)
RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos", ".mrw"}
    | {".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
)
IMAGE_SUFFIXES = PICTURE_SUFFIXES | RAW_SUFFIXES
RAW_PAIR_SUFFIXES = (".jpg", ".jpeg", ".heic", ".hif")
"""What a camera saves beside a RAW file of the same name."""


def suffix_of(name: str) -> str:
    """The lower-case suffix. A million names pass through here, for which `pathlib` is too slow."""
    dot = name.rfind(".")
    return name[dot:].lower() if dot > name.rfind("/") else ""


def without_suffix(name: str) -> str:
    dot = name.rfind(".")
    return name[:dot] if dot > name.rfind("/") else name


def is_image(name: str) -> bool:
    return suffix_of(name) in IMAGE_SUFFIXES


def suffix_by_content(image: bytes) -> str:
    """For an image that has no name. Decoders go by the content, so a wrong suffix loses nothing."""
    from PIL import Image

    try:
        kind = Image.open(io.BytesIO(image), formats=("PNG", "WEBP", "TIFF", "BMP", "GIF")).format
    except Exception:  # Decoders meet damaged files with errors of every type.
        return ".jpg"
    return f".{kind}".lower()


def stem_of_image(name: str) -> str:
    """A name that has no image's suffix, such as `v1.2`, stays whole."""
    return without_suffix(name) if is_image(name) else name


def short_names(images: Sequence[str]) -> dict[str, str]:
    """Each image's name without its suffix, unless only that tells it from another."""
    uses = Counter(stem_of_image(image).lower() for image in images)
    return {image: stem if uses[(stem := stem_of_image(image)).lower()] == 1 else image for image in images}
