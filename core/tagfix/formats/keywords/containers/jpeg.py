"""JPEG segments. Pictures after the first, such as a phone's HDR gain map, are listed in an MPF segment."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from tagfix.formats.keywords.containers import photoshop, tiff
from tagfix.formats.keywords.containers.blocks import SIGNED, Blocks, Cleaner, UnsafeToWrite

_JFIF, _EXIF, _XMP = (0xE0, b""), (0xE1, b"Exif\0"), (0xE1, b"http://ns.adobe.com/xap/1.0/\0")
_MPF, _CREDENTIALS, _PHOTOSHOP = (0xE2, b"MPF\0"), (0xEB, b"JP"), (0xED, b"Photoshop 3.0\0")
_MORE_XMP, _COMMENT = (0xE1, b"http://ns.adobe.com/xmp/extension/\0"), (0xFE, b"")
_MORE_XMP_HEADER_BYTES = 75
_END_OF_IMAGE = 0xD9
_AFTER_PIXELS = re.compile(b"\xff([^\0\xd0-\xd7\xff])")
_MARKER = re.compile(b"\xff+([^\0\xff])")
_START_OF_SCAN, _MP_ENTRIES = 0xDA, 0xB002
_MOST_BYTES = 65533
_PREVIEW_HEADER_BYTES = 32
"""Sony's offset points at a header of this size, in front of the preview."""

Kind = tuple[int, bytes]


class _Segment(NamedTuple):
    marker: int
    body: bytes
    start: int
    end: int

    def is_a(self, kind: Kind) -> bool:
        return self.marker == kind[0] and self.body.startswith(kind[1])

    @property
    def body_start(self) -> int:
        return self.end - len(self.body)


def _segments(data: bytes) -> list[_Segment]:
    """Those before the pixels."""
    segments, start = [], 2
    while (found := _MARKER.match(data, start)) and found[1][0] != _START_OF_SCAN:
        end = found.end() + struct.unpack_from(">H", data, found.end())[0]
        segments.append(_Segment(found[1][0], data[found.end() + 2 : end], start, end))
        start = end
    if not found:
        raise ValueError("no marker where one belongs")
    return segments


def _packed(marker: int, body: bytes) -> bytes:
    if len(body) > _MOST_BYTES:
        raise UnsafeToWrite("its metadata would pass JPEG's limit of 64 KB")
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def _resources(segments: list[_Segment]) -> bytes:
    return b"".join(found.body[len(_PHOTOSHOP[1]) :] for found in segments if found.is_a(_PHOTOSHOP))


def with_blocks(data: bytes, blocks: Blocks) -> bytes:
    segments = _segments(data)
    if any(found.is_a(_CREDENTIALS) and b"c2pa" in found.body for found in segments):
        raise UnsafeToWrite(SIGNED)
    parts = [data[found.start : found.end] for found in segments]

    def places(kind: Kind) -> list[int]:
        return [place for place, found in enumerate(segments) if found.is_a(kind)]

    if blocks.exif:
        place = places(_EXIF)[0]
        parts[place] = _packed(_EXIF[0], tiff.with_exif_values(segments[place].body, blocks.exif))
    if blocks.iptc:
        old = _resources(segments)
        new = photoshop.with_iptc(old, photoshop.iptc_in(old), blocks.iptc)
        _put_resources(parts, segments, new)
    if blocks.xmp:
        packet = _packed(_XMP[0], _XMP[1] + blocks.xmp)
        if len(places(_XMP)) > 1:
            raise UnsafeToWrite("it has more than one XMP packet")
        if places(_XMP):
            parts[places(_XMP)[0]] = packet
        else:
            leading = (found.is_a(_JFIF) or found.is_a(_EXIF) for found in segments)
            parts.insert([*leading, False].index(False), packet)
    return _with_index_mended(data, b"".join([data[:2], *parts, data[segments[-1].end :]]))


def _put_resources(parts: list[bytes], segments: list[_Segment], resources: bytes) -> None:
    (marker, name), step = _PHOTOSHOP, _MOST_BYTES - len(_PHOTOSHOP[1])
    first, *others = (place for place, found in enumerate(segments) if found.is_a(_PHOTOSHOP))
    starts = range(0, len(resources), step)
    parts[first] = b"".join(_packed(marker, name + resources[start : start + step]) for start in starts)
    for place in others:
        parts[place] = b""


def cleaned(data: bytes, cleaner: Cleaner) -> bytes:
    segments = _segments(data)
    parts = [_cleaned(data, found, cleaner) for found in segments]
    if (resources := cleaner.resources(old := _resources(segments))) != old:
        _put_resources(parts, segments, resources)
    more_xmp = b"".join(found.body[_MORE_XMP_HEADER_BYTES:] for found in segments if found.is_a(_MORE_XMP))
    dropped = [_MORE_XMP] if more_xmp and cleaner.xmp(more_xmp) != more_xmp else []
    # Further pictures and a motion photo's video follow the first picture, with metadata of their own.
    if cleaner.finds_private(data[(end := _end_of_picture(data, segments[-1].end)) :]):
        dropped.append(_MPF)
    if not dropped and parts == [data[found.start : found.end] for found in segments]:
        return data
    dropped.append(_CREDENTIALS)  # Any change voids a signature.
    kept = [part for part, found in zip(parts, segments, strict=True) if not any(map(found.is_a, dropped))]
    new = b"".join([data[:2], *kept, data[segments[-1].end : end]])
    return new if _MPF in dropped else _with_index_mended(data, new + data[end:])


def _cleaned(data: bytes, segment: _Segment, cleaner: Cleaner) -> bytes:
    body = segment.body
    if segment.is_a(_EXIF):
        body = cleaner.exif(body)
    elif segment.is_a(_XMP):
        packet = cleaner.xmp(body.removeprefix(_XMP[1]))
        body = packet and _XMP[1] + packet
    elif segment.is_a(_COMMENT):
        body *= cleaner.keeps_text("", body.decode(errors="replace"))
    elif not segment.is_a(_PHOTOSHOP):
        body *= not cleaner.finds_private(body)
    return (
        data[segment.start : segment.end] if body == segment.body else body and _packed(segment.marker, body)
    )


def _end_of_picture(data: bytes, start: int) -> int:
    while (found := _AFTER_PIXELS.search(data, start)) and found[1][0] != _END_OF_IMAGE:
        start = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
    return found.end() if found else len(data)


def _mp_entries(data: bytes) -> Iterator[tuple[int, int, struct.Struct]]:
    """For each picture: where its size and offset are stored, what the offset counts from, and their form."""
    for found in _segments(data):
        if found.is_a(_MPF):
            index, base = tiff.Tiff(found.body[4:]), found.body_start + 4
            if entry := index.entries(index.first).get(_MP_ENTRIES):
                for at in range(entry.start, entry.start + entry.size, 16):
                    yield base + at + 4, base, struct.Struct(index.order + "II")


def _with_index_mended(old: bytes, new: bytes) -> bytes:
    out, growth = bytearray(new), len(new) - len(old)
    for (_, old_base, _), (at, base, form) in zip(_mp_entries(old), _mp_entries(new), strict=True):
        size, offset = form.unpack_from(new, at)
        if offset:
            form.pack_into(out, at, size, offset + growth - (base - old_base))
        elif size:
            form.pack_into(out, at, size + growth, 0)
    return bytes(out)


def other_parts(data: bytes) -> list[object]:
    segments = _segments(data)
    parts: list[object] = [data[segments[-1].end :], photoshop.other_parts(_resources(segments))]
    for found in segments:
        if found.is_a(_EXIF):
            parts += _exif_parts(found.body)
        elif not any(map(found.is_a, (_XMP, _PHOTOSHOP, _MPF))):
            parts.append(found[:2])
    listed = set()
    for at, base, form in _mp_entries(data):
        size, offset = form.unpack_from(data, at)
        listed.add(base + offset)
        parts.append(data[base + offset : base + offset + size] if offset else size and len(data) - size)
    return [*parts, *_previews_in_maker_notes(data, segments, listed)]


def _exif_parts(exif: bytes) -> list[object]:
    try:
        return tiff.other_parts(exif)
    except (struct.error, LookupError):  # a damaged block is fine for as long as it stays the same
        return [exif]


def _previews_in_maker_notes(data: bytes, segments: list[_Segment], listed: set[int]) -> Iterator[int]:
    """Some cameras append a preview, and keep its distance from the Exif block in a note of their own."""
    start = data.find(b"\xff\xd8\xff", segments[-1].end)
    for found in segments:
        if found.is_a(_EXIF) and start > 0 and start not in listed:
            distance = start - found.body_start - 6
            for offset in (distance, distance - _PREVIEW_HEADER_BYTES):
                if any(struct.pack(order, offset) in found.body for order in ("<I", ">I")):
                    yield offset
