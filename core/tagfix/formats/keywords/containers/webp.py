"""WebP chunks."""

import struct

from tagfix.formats.keywords.containers import tiff
from tagfix.formats.keywords.containers.blocks import SIGNED, Blocks, Cleaner, UnsafeToWrite

_HEADER, _XMP, _EXIF = b"VP8X", b"XMP ", b"EXIF"
_HAS_XMP, _HAS_ALPHA = 0x04, 0x10
_CREDENTIALS = b"C2PA"


def _chunks(data: bytes) -> tuple[list[tuple[bytes, bytes]], bytes]:
    """Each chunk's type and body, and what follows the last."""
    chunks, start, end = [], 12, 8 + struct.unpack_from("<I", data, 4)[0]
    while start < end:
        kind, size = struct.unpack_from("<4sI", data, start)
        if start + 8 + size > len(data):
            raise UnsafeToWrite("it is cut short")
        chunks.append((kind, data[start + 8 : start + 8 + size]))
        start += 8 + size + size % 2
    return chunks, data[start:]


def _header(kind: bytes, body: bytes) -> bytes:
    """The header that a file with XMP needs, from its first chunk: an older header, or the pixels."""
    if kind == _HEADER:
        return bytes([body[0] | _HAS_XMP]) + body[1:]
    if kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", body, 1)
        last_column, last_row, alpha = bits & 0x3FFF, bits >> 14 & 0x3FFF, bits >> 28 & 1
    else:
        (last_column, last_row), alpha = (
            ((side & 0x3FFF) - 1 for side in struct.unpack_from("<HH", body, 6)),
            0,
        )
    size = last_column.to_bytes(3, "little") + last_row.to_bytes(3, "little")
    return struct.pack("<I", _HAS_XMP | alpha * _HAS_ALPHA) + size


def with_blocks(data: bytes, blocks: Blocks) -> bytes:
    chunks, trailer = _chunks(data)
    kinds = [kind for kind, _ in chunks]
    if _CREDENTIALS in kinds:
        raise UnsafeToWrite(SIGNED)
    if kinds.count(_XMP) > 1:
        raise UnsafeToWrite("it has more than one XMP packet")
    if blocks.exif:
        place = kinds.index(_EXIF)
        chunks[place] = _EXIF, tiff.with_exif_values(chunks[place][1], blocks.exif)
    if blocks.xmp:
        place = kinds.index(_XMP) if _XMP in kinds else len(kinds)
        chunks[place : place + 1] = [(_XMP, blocks.xmp)]
        chunks[: kinds[0] == _HEADER] = [(_HEADER, _header(*chunks[0]))]
    return _joined(data, chunks, trailer)


def cleaned(data: bytes, cleaner: Cleaner) -> bytes:
    old, _ = _chunks(data)
    cleaners = {_XMP: cleaner.xmp, _EXIF: cleaner.exif}
    chunks = [(kind, cleaners.get(kind, bytes)(body)) for kind, body in old]
    if chunks == old and not cleaner.finds_private(data):
        return data
    return _joined(data, [chunk for chunk in chunks if chunk[0] != _CREDENTIALS], b"")


def _joined(data: bytes, chunks: list[tuple[bytes, bytes]], trailer: bytes) -> bytes:
    body = b"".join(
        struct.pack("<4sI", kind, len(body)) + body + bytes(len(body) % 2) for kind, body in chunks
    )
    return b"RIFF" + struct.pack("<I", len(body) + 4) + data[8:12] + body + trailer


def other_parts(data: bytes) -> list[object]:
    chunks, trailer = _chunks(data)
    kept = [(kind, body) for kind, body in chunks if kind not in (_HEADER, _XMP)]
    return [
        _header(*chunks[0]),
        *(tiff.other_parts(body) if kind == _EXIF else (kind, body) for kind, body in kept),
        trailer,
    ]
