"""What the containers share."""

from collections.abc import Mapping
from typing import NamedTuple

from tagfix.errors import TagfixError

SIGNED = "a change would void its signed Content Credentials"


class Blocks(NamedTuple):
    """The blocks that hold keywords and text. An empty one is absent or, when writing, stays as it is."""

    xmp: bytes = b""
    iptc: bytes = b""
    exif: Mapping[int, bytes] = {}
    """Values of the first Exif directory, of those in `tiff.EXIF_TAGS`."""


class Unsafe(TagfixError):
    """The file cannot take the blocks without harm. The message says why."""
