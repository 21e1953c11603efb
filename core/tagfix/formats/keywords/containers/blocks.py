"""What the containers share."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from tagfix.errors import TagfixError

SIGNED = "a change would void its signed Content Credentials"


class Blocks(NamedTuple):
    """The blocks that hold keywords and text. An empty one is absent or, when writing, stays as it is."""

    xmp: bytes = b""
    iptc: bytes = b""
    exif: Mapping[int, bytes] = {}
    """Values of the first Exif directory, of those in `tiff.EXIF_TAGS`."""


class Cleaner(Protocol):
    """Takes what is private out of blocks. It returns a block that needs no change as it is."""

    def xmp(self, block: bytes, /) -> bytes: ...
    def iptc(self, block: bytes, /) -> bytes: ...
    def resources(self, block: bytes, /) -> bytes: ...
    def exif(self, block: bytes, /) -> bytes: ...
    def tiff_file(self, data: bytes, /) -> bytes: ...
    def keeps_text(self, name: str, text: str, /) -> bool: ...
    def finds_private(self, data: bytes, /) -> bool: ...


class UnsafeToWrite(TagfixError):
    """The file cannot take the blocks without harm. The message says why."""
