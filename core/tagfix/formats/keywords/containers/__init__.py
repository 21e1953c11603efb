"""Replaces the blocks of an image file that hold keywords, and keeps every other byte."""

import struct
import zlib

from tagfix.formats.keywords.containers import jpeg, png, tiff, webp
from tagfix.formats.keywords.containers.blocks import Blocks, Cleaner, UnsafeToWrite

__all__ = ["DAMAGE", "Blocks", "UnsafeToWrite", "cleaned", "with_blocks"]

DAMAGE = (struct.error, zlib.error, LookupError, ValueError, OverflowError)
"""What parsing a damaged file raises."""
_BY_SIGNATURE = {b"\xff\xd8": jpeg, b"\x89P": png, b"RI": webp, b"II": tiff, b"MM": tiff}


def with_blocks(data: bytes, blocks: Blocks) -> bytes:
    """The file with new blocks. It is parsed again, to check that all its other parts are still there."""
    if not (container := _BY_SIGNATURE.get(data[:2])):
        raise UnsafeToWrite("it is not the kind of image that its name says")
    try:
        new = container.with_blocks(data, blocks)
        intact = container.other_parts(new) == container.other_parts(data)
    except DAMAGE as error:
        raise UnsafeToWrite("its structure is damaged") from error
    if not intact:
        raise UnsafeToWrite("other parts of it would change")
    return new


def cleaned(data: bytes, cleaner: Cleaner) -> bytes:
    """The file with cleaned blocks. One of another kind, or with a damaged structure, stays as it is."""
    try:
        return _BY_SIGNATURE[data[:2]].cleaned(data, cleaner)
    except (*DAMAGE, UnsafeToWrite):
        return data
