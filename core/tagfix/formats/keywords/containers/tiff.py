"""TIFF files and Exif blocks. Offsets may hide anywhere in them, so nothing moves: what grows goes last."""

import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tagfix.formats.keywords.containers import photoshop
from tagfix.formats.keywords.containers.blocks import SIGNED, Blocks, Cleaner, UnsafeToWrite

XMP, IPTC, PHOTOSHOP = 700, 33723, 34377
DESCRIPTION, WINDOWS_TITLE, WINDOWS_KEYWORDS = EXIF_TAGS = 270, 0x9C9B, 0x9C9E
_CONTENT_CREDENTIALS = 0xCD41
_BYTE = 1
_TYPE_SIZES = dict(
    zip([*range(1, 14), 16, 17, 18], [1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 8, 8, 8], strict=True)
)
_INTEGERS = {2: "H", 4: "I", 8: "Q"}
_SUBDIRECTORIES = (330, 34665, 34853, 40965)
_PIXELS = {273: 279, 324: 325, 513: 514}
"""The tags with the offsets of strips, tiles and thumbnails, each with the tag that gives their lengths."""


class Entry(NamedTuple):
    type: int
    start: int
    """Where its value is, which may be within the entry."""
    size: int
    at: int


class Tiff:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.order = {b"II": "<", b"MM": ">"}[data[:2]]
        is_big = b"+" in data[2:4]
        self.word = 8 if is_big else 4
        self.offset = struct.Struct(self.order + _INTEGERS[self.word])
        self.count = struct.Struct(self.order + ("Q" if is_big else "H"))
        self.entry = struct.Struct(f"{self.order}HH{_INTEGERS[self.word]}{self.word}s")
        (self.first,) = self.offset.unpack_from(data, self.word)

    def end_of_entries(self, directory: int) -> int:
        return directory + self.count.size + self.count.unpack_from(self.data, directory)[0] * self.entry.size

    def entries(self, directory: int) -> dict[int, Entry]:
        entries = {}
        for at in range(directory + self.count.size, self.end_of_entries(directory), self.entry.size):
            tag, type, count, held = self.entry.unpack_from(self.data, at)
            size = count * _TYPE_SIZES.get(type, 0)
            start = self.offset.unpack(held)[0] if size > self.word else at + 4 + self.word
            entries[tag] = Entry(type, start, size, at)
        return entries

    def value(self, entry: Entry) -> bytes:
        return self.data[entry.start : entry.start + entry.size]

    def numbers(self, entry: Entry) -> list[int]:
        code = self.order + _INTEGERS[_TYPE_SIZES[entry.type]]
        return [number for (number,) in struct.iter_unpack(code, self.value(entry))]

    def directories(self) -> Iterator[int]:
        """Every page, and the directories below them."""
        pending, seen = [(self.first, True)], {0}
        while pending:
            directory, is_page = pending.pop()
            if directory in seen or directory >= len(self.data):
                continue
            seen.add(directory)
            yield directory
            entries = self.entries(directory)
            for tag in filter(entries.__contains__, _SUBDIRECTORIES):
                pending += [(below, False) for below in self.numbers(entries[tag])]
            if is_page:
                pending.append((self.offset.unpack_from(self.data, self.end_of_entries(directory))[0], True))


def with_values(data: bytes, values: Mapping[int, bytes]) -> bytes:
    """Set tags of the first directory."""
    tiff, out = Tiff(data), bytearray(data)
    entries = tiff.entries(tiff.first)
    records = {tag: data[entry.at : entry.at + tiff.entry.size] for tag, entry in entries.items()}
    for tag, value in values.items():
        type, start, room, _ = entries.get(tag, Entry(_BYTE, 0, 0, 0))
        if start + room > len(data):
            raise UnsafeToWrite("it is cut short")
        out[start : start + room] = bytes(room)  # a removed keyword must not linger in the file
        held = value = _padded(value, type)
        if len(value) > tiff.word:
            if len(value) > room and start + room < len(out):
                out += bytes(len(out) % 2)
                start = len(out)
            out[start : start + len(value)] = value
            held = tiff.offset.pack(start)
        records[tag] = tiff.entry.pack(tag, type, len(value) // _TYPE_SIZES[type], held)
    if len(records) == len(entries):
        for tag in values:
            out[entries[tag].at : entries[tag].at + tiff.entry.size] = records[tag]
    else:
        out += bytes(len(out) % 2)
        tiff.offset.pack_into(out, tiff.word, len(out))
        following = data[tiff.end_of_entries(tiff.first) :][: tiff.word]
        out += b"".join(
            [tiff.count.pack(len(records)), *(records[tag] for tag in sorted(records)), following]
        )
    return bytes(out)


def with_shorter_values(data: bytes, changes: Mapping[int, Mapping[int, bytes]]) -> bytes:
    """Change tags, by directory, where they stand. One with an empty value goes. What is freed is zeroed."""
    tiff, out = Tiff(data), bytearray(data)
    for directory, values in changes.items():
        records, end = [], tiff.end_of_entries(directory)
        for tag, (type, start, room, at) in tiff.entries(directory).items():
            if tag not in values:
                records.append(data[at : at + tiff.entry.size])
                continue
            room = len(data[start : start + room])
            out[start : start + room] = bytes(room)
            held = value = values[tag] and _padded(values[tag], type)
            if 0 < len(value) <= room:
                if len(value) > tiff.word:
                    out[start : start + len(value)], held = value, tiff.offset.pack(start)
                records.append(tiff.entry.pack(tag, type, len(value) // _TYPE_SIZES[type], held))
        following = data[end : end + tiff.word]
        table = b"".join([tiff.count.pack(len(records)), *records, following])
        out[directory : end + len(following)] = table.ljust(end + len(following) - directory, b"\0")
    return bytes(out)


def cleaned(data: bytes, cleaner: Cleaner) -> bytes:
    return cleaner.tiff_file(data)


def _padded(value: bytes, type: int) -> bytes:
    """Photoshop declares IPTC a list of 32-bit numbers."""
    return value + bytes(-len(value) % _TYPE_SIZES[type])


def with_exif_values(exif: bytes, values: Mapping[int, bytes]) -> bytes:
    start = 6 * exif.startswith(b"Exif\0")
    return exif[:start] + with_values(exif[start:], values)


def with_blocks(data: bytes, blocks: Blocks) -> bytes:
    tiff = Tiff(data)
    if any(_CONTENT_CREDENTIALS in tiff.entries(directory) for directory in tiff.directories()):
        raise UnsafeToWrite(SIGNED)
    entries = tiff.entries(tiff.first)
    values = {XMP: blocks.xmp, IPTC: blocks.iptc, **blocks.exif}
    if blocks.iptc and PHOTOSHOP in entries:
        old, new = tiff.value(entries[IPTC]), _padded(blocks.iptc, entries[IPTC].type)
        values[PHOTOSHOP] = photoshop.with_iptc(tiff.value(entries[PHOTOSHOP]), old, new)
    return with_values(data, {tag: value for tag, value in values.items() if value})


def other_parts(data: bytes) -> list[object]:
    """Also takes an Exif block with its name in front."""
    tiff = Tiff(data[6:] if data.startswith(b"Exif\0") else data)
    whole = memoryview(tiff.data)
    parts: list[object] = []
    for directory in tiff.directories():
        entries = tiff.entries(directory)
        for tag, entry in sorted(entries.items()):
            if tag == PHOTOSHOP:
                parts.append(photoshop.other_parts(tiff.value(entry)))
            elif directory != tiff.first or tag not in (XMP, IPTC, *EXIF_TAGS):
                parts.append((tag, entry.type, whole[entry.start : entry.start + entry.size]))
            if _PIXELS.get(tag) in entries:
                spans = zip(tiff.numbers(entry), tiff.numbers(entries[_PIXELS[tag]]), strict=False)
                parts += [whole[start : start + size] for start, size in spans]
    return parts
