"""PNG chunks. Besides the standard ones, ImageMagick and ExifTool keep blocks as text: raw profiles."""

import struct
import zlib
from collections.abc import Iterator

from tagfix.formats.keywords.containers import photoshop, tiff
from tagfix.formats.keywords.containers.blocks import SIGNED, Blocks, Cleaner, UnsafeToWrite
from tagfix.limits import MAX_SIDECAR_BYTES

_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
_XMP, _RAW = b"XML:com.adobe.xmp", b"Raw profile type "
_RAW_XMP, _RAW_IPTC = _RAW + b"xmp", (_RAW + b"iptc", _RAW + b"8bim")
_CREDENTIALS = b"caBX"


def raw_profile(text: str) -> bytes:
    """The text is a name, a length and hexadecimal digits. Some writers leave stray ones past the length."""
    if not text.strip():
        return b""
    length, *lines = text.split("\n", 2)[2].split()
    return bytes.fromhex("".join(lines)[: 2 * int(length)])


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's type, or its keyword if it is text, and its bytes. IEND comes with all that follows."""
    start = 8
    while (kind := data[start + 4 : start + 8]) != b"IEND":
        end = start + 12 + struct.unpack_from(">I", data, start)[0]
        chunk = data[start:end]
        yield chunk[8:90].partition(b"\0")[0] if kind in _TEXTS else kind, chunk
        start = end
    yield kind, data[start:]


def _packed(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def _text_in(chunk: bytes) -> bytes:
    kind, text = chunk[4:8], chunk[8:-4].partition(b"\0")[2]
    compressed = kind == b"zTXt" or (kind == b"iTXt" and text[0])
    text = text[2:].split(b"\0", 2)[2] if kind == b"iTXt" else text[compressed:]
    return zlib.decompressobj().decompress(text, MAX_SIDECAR_BYTES) if compressed else text


def _profile_in(chunk: bytes) -> bytes:
    return raw_profile(_text_in(chunk).decode())


def _as_profile(name: bytes, block: bytes) -> bytes:
    digits = block.hex("\n", -36)
    text = f"\n{name.removeprefix(_RAW).decode()}\n{len(block):8}\n{digits}\n"
    return _packed(b"zTXt", name + b"\0\0" + zlib.compress(text.encode()))


def with_blocks(data: bytes, blocks: Blocks) -> bytes:
    chunks = list(_chunks(data))
    if blocks.xmp and all(name not in (_XMP, _RAW_XMP) for name, _ in chunks):
        chunks.insert(1, (_XMP, b""))
    return b"".join([data[:8], *(_revised(name, chunk, blocks) for name, chunk in chunks)])


def _revised(name: bytes, chunk: bytes, blocks: Blocks) -> bytes:
    if name == _CREDENTIALS:
        raise UnsafeToWrite(SIGNED)
    if name == _XMP and blocks.xmp:
        return _packed(b"iTXt", _XMP + bytes(5) + blocks.xmp)
    if name == _RAW_XMP and blocks.xmp:
        return _as_profile(name, blocks.xmp)
    if name in _RAW_IPTC and blocks.iptc:
        if (old := _profile_in(chunk)).startswith(b"8BIM"):
            return _as_profile(name, photoshop.with_iptc(old, photoshop.iptc_in(old), blocks.iptc))
        return _as_profile(name, blocks.iptc)
    if name == b"eXIf" and blocks.exif:
        return _packed(name, tiff.with_exif_values(chunk[8:-4], blocks.exif))
    return chunk


def cleaned(data: bytes, cleaner: Cleaner) -> bytes:
    old = list(_chunks(data))
    chunks = [(name, _cleaned(name, chunk, cleaner)) for name, chunk in old]
    if chunks == old and not cleaner.finds_private(data):
        return data
    # Any change voids a signature, and nothing needs what follows the end.
    kept = [chunk for name, chunk in chunks[:-1] if name != _CREDENTIALS]
    return b"".join([data[:8], *kept, _packed(b"IEND", b"")])


def _cleaned(name: bytes, chunk: bytes, cleaner: Cleaner) -> bytes:
    if name == b"eXIf":
        return chunk if (new := cleaner.exif(chunk[8:-4])) == chunk[8:-4] else _packed(name, new)
    if chunk[4:8] not in _TEXTS:
        return chunk
    if name == _XMP:
        new = cleaner.xmp(old := _text_in(chunk))
        return chunk if new == old else new and _packed(b"iTXt", _XMP + bytes(5) + new)
    if not name.startswith(_RAW):
        text = _text_in(chunk)
        keeps = all(
            cleaner.keeps_text(name.decode("latin-1"), text.decode(codec, "replace"))
            for codec in ("utf-8", "latin-1")
        )
        return chunk * keeps
    old = _profile_in(chunk)
    if name in _RAW_IPTC:
        new = cleaner.resources(old) if old.startswith(b"8BIM") else cleaner.iptc(old)
    elif old.startswith((b"Exif", b"II*", b"MM\0")):
        new = cleaner.exif(old)
    else:
        new = cleaner.xmp(old) if name == _RAW_XMP else old * (not cleaner.finds_private(old))
    return chunk if new == old else new and _as_profile(name, new)


def other_parts(data: bytes) -> list[object]:
    parts: list[object] = []
    packets = set()
    for name, chunk in _chunks(data):
        if name in (_XMP, _RAW_XMP):
            packets.add(_profile_in(chunk) if name == _RAW_XMP else chunk[8 + len(_XMP) + 5 : -4])
        elif name in _RAW_IPTC:
            parts.append(photoshop.other_parts(_profile_in(chunk)))
        else:
            parts.append(tiff.other_parts(chunk[8:-4]) if name == b"eXIf" else chunk)
    if len(packets) > 1:
        raise UnsafeToWrite("it has more than one XMP packet")
    return parts
