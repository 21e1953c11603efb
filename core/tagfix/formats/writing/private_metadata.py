"""Takes the position, stale keywords and fields with removed text out of XMP, IPTC and Exif blocks.

All other fields stay, such as the orientation, the date and the author. A block that holds nothing to take
out keeps its bytes.
"""

import io
import re
import struct
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.formats.keywords.containers import DAMAGE, photoshop, tiff
from tagfix.formats.keywords.iptc import KEYWORDS, datasets_in
from tagfix.formats.keywords.packet import Packet
from tagfix.formats.keywords.xmp_field import Field
from tagfix.formats.syntax.text import Splice, spliced
from tagfix.formats.syntax.xml_text import Element
from tagfix.formats.writing.removed_text import Removed, pieces_of

_POSITION_NAME = re.compile("gps|latitude|longitude", re.IGNORECASE)
_KEYWORDS_NAME = re.compile("keyword|subject$|^(?:TagsList|CatalogSets|categories|tags)$", re.IGNORECASE)
_DEVELOP_SETTINGS = ("http://ns.adobe.com/camera-raw-settings/1.0/", "http://darktable.sf.net/")
"""Their words, such as `color` or `Portrait`, say nothing about a tag."""

_GPS_DIRECTORY, _MAKER_NOTE, _ORIENTATION = 0x8825, 0x927C, 274
_COORDINATES = (2, 4, 20, 22)
_TEXTS = (269, tiff.DESCRIPTION, 285, 315, 0x8298, 0x9286, 0xA430, 0xA436, *range(tiff.WINDOWS_TITLE, 0x9CA0))
"""Document and page name, description, artist, copyright, comment, owner, title, and Windows' fields."""
_EXIF_NAME = b"Exif\0\0"

_BLOCK_STARTS = {
    "tiff": (rb"II\*\0", rb"MM\0\*"),
    "xmp": (rb"<rdf:RDF",),
    "iptc": (rb"8BIM\x04\x04",),
    # As a motion photo's video and a signed manifest name it.
    "position": (rb"(?s)\xa9xyz.{4}[-+]\d\d", rb"quicktime\.location", rb"GPSLatitude"),
}
"""Patterns that each start with plain bytes are found far faster than one that joins them."""
_FILE_STARTS = {b"II": "tiff", b"MM": "tiff", b"GI": "gif"}


@dataclass(frozen=True)
class Cleaner:
    """For the metadata of one image."""

    removed: Removed
    current: Set[str] | None
    """The names that its keywords may have. `None` for a file whose keywords are known to be right."""
    encoding: str | None = None
    """Of IPTC text that is not UTF-8."""

    def keeps_text(self, name: str, text: str) -> bool:
        if _POSITION_NAME.search(name):
            return False
        if _KEYWORDS_NAME.search(name):
            return self.current is None or set(pieces_of(text)) <= self.current
        # A number, such as an orientation or a date, may equal a tag by chance.
        return not (any(map(str.isalpha, text)) and self.removed.is_in(text))

    def xmp(self, block: bytes) -> bytes:
        try:
            packet = Packet.embedded(Path(), block)
            splices = [splice for field in packet.fields for splice in self._xmp_field(field)]
        except TagfixError:
            text = block.decode(errors="ignore").replace("\0", "")
            return b"" if re.search("GPS|:subject|Keywords", text) or self.removed.is_in(text) else block
        return packet.text.encode(spliced(packet.text.content, splices)) if splices else block

    def iptc(self, block: bytes) -> bytes:
        datasets = list(datasets_in(block))
        kept = [
            dataset.whole
            for dataset in datasets
            if self.keeps_text("keywords" if dataset.key == KEYWORDS else "", self._text(dataset.value))
        ]
        return block if len(kept) == len(datasets) else b"".join(kept)

    def resources(self, resources: bytes) -> bytes:
        old = photoshop.iptc_in(resources)
        if (new := self.iptc(old)) != old:
            resources = photoshop.with_iptc(resources, old, new)
        return photoshop.without(resources, self.finds_private)

    def exif(self, block: bytes) -> bytes:
        """One that is damaged, or whose thumbnail has metadata of its own, keeps only the orientation."""
        name = _EXIF_NAME * block.startswith(_EXIF_NAME[:5])
        with suppress(*DAMAGE):
            if not self.finds_private(cleaned := self.tiff_file(block[len(name) :])):
                return block[: len(name)] + cleaned
        from PIL import Image

        old, new = Image.Exif(), Image.Exif()
        with suppress(SyntaxError, *DAMAGE):
            old.load(block[len(name) :])
            new[_ORIENTATION] = int(old[_ORIENTATION])
        return name + new.tobytes().removeprefix(_EXIF_NAME)

    def tiff_file(self, data: bytes) -> bytes:
        changes = self._tiff_changes(tiff.Tiff(data))
        return tiff.with_shorter_values(data, changes) if changes else data

    def finds_private(self, data: bytes) -> bool:
        """Whether bytes of any structure, such as a RAW file, have a block with something to take out."""
        starts = [(_FILE_STARTS[data[:2]], 0)] if data[:2] in _FILE_STARTS else []
        for kind, patterns in _BLOCK_STARTS.items():
            starts += [(kind, found.start()) for pattern in patterns for found in re.finditer(pattern, data)]
        for kind, start in dict.fromkeys(starts):
            with suppress(*DAMAGE):
                if self._is_private(kind, data, start):
                    return True
        return False

    def _is_private(self, kind: str, data: bytes, start: int) -> bool:
        if kind == "xmp":
            # The root declares prefixes that the fields may use.
            root = data.rfind(b"<x:xmpmeta", max(start - 4096, 0), start)
            start, end = (start, b"</rdf:RDF>") if root < 0 else (root, b"</x:xmpmeta>")
            packet = data[start : data.index(end, start) + len(end)]
            return self.xmp(packet) != packet
        if kind == "iptc":
            return self.iptc(block := photoshop.iptc_in(data[start:])) != block
        if kind == "gif":
            from PIL import Image

            with suppress(OSError), Image.open(io.BytesIO(data)) as image:
                return not self.keeps_text("", self._text(image.info.get("comment", b"")))
            return False
        if kind == "tiff":
            file = tiff.Tiff(data[start:])
            is_canons_gps_box = data.endswith(b"CMT4", 0, start)
            return _has_position(file, file.first) if is_canons_gps_box else bool(self._tiff_changes(file))
        return True

    def _xmp_field(self, field: Field) -> Iterator[Splice]:
        element, attribute = field.element, field.attribute
        namespace, name = field.key
        if namespace in _DEVELOP_SETTINGS or (attribute or "").startswith(("xmlns", field.rdf or "xmlns")):
            return
        if attribute:
            if not self.keeps_text(name, element.attributes[attribute]):
                yield element.without_attribute(attribute)
        elif _KEYWORDS_NAME.search(name) and field.items:
            stale = [place for place, entry in enumerate(field.entries) if not self.keeps_text(name, entry)]
            yield from field.with_entries(dict.fromkeys(stale), [])
        elif not all(self.keeps_text(*each) for each in _named_texts(element, name)):
            yield element.removed()

    def _tiff_changes(self, file: tiff.Tiff) -> dict[int, dict[int, bytes]]:
        """By directory, the new value of each tag that changes. An empty one goes."""
        directories = {directory: file.entries(directory) for directory in file.directories()}
        changes: dict[int, dict[int, bytes]] = {directory: {} for directory in directories}
        for directory, entries in directories.items():
            for tag, entry in entries.items():
                if (new := self._tiff_value(tag, file, entry)) is not None:
                    changes[directory][tag] = new
        for directory, entries in directories.items():
            gps = file.numbers(entries[_GPS_DIRECTORY])[0] if _GPS_DIRECTORY in entries else None
            if gps in directories and _has_position(file, gps):
                changes[directory][_GPS_DIRECTORY] = b""
                changes[gps] = dict.fromkeys(directories[gps], b"")
                # Cameras repeat the place in their own notes, which nobody else can edit.
                for other in (each for each in directories if _MAKER_NOTE in directories[each]):
                    changes[other][_MAKER_NOTE] = b""
        return {directory: own for directory, own in changes.items() if own}

    def _tiff_value(self, tag: int, file: tiff.Tiff, entry: tiff.Entry) -> bytes | None:
        cleaners = {tiff.XMP: self.xmp, tiff.IPTC: self.iptc, tiff.PHOTOSHOP: self.resources}
        if tag in cleaners:
            return None if (new := cleaners[tag](old := file.value(entry))) == old else new
        if tag == tiff.WINDOWS_KEYWORDS:
            entries = file.value(entry).decode("utf-16-le", "replace").partition("\0")[0].split(";")
            kept = [entry for entry in entries if self.keeps_text("keywords", entry)]
            return None if kept == entries else (";".join(kept) + "\0").encode("utf-16-le") * bool(kept)
        if tag in _TEXTS:
            # These are UTF-8 or UTF-16, in either byte order, whatever they declare.
            texts = (
                file.value(entry).decode(codec, "replace") for codec in ("utf-8", "utf-16-le", "utf-16-be")
            )
            return None if all(self.keeps_text("", text) for text in texts) else b""
        return None

    def _text(self, value: bytes) -> str:
        with suppress(UnicodeError):
            return value.rstrip(b"\0").decode()
        return value.rstrip(b"\0").decode(self.encoding or "cp1252", "replace")


def _named_texts(element: Element, name: str) -> Iterator[tuple[str, str]]:
    """The texts within a field. Those of a list's items go by the name of the list."""
    yield name, element.text.strip()
    for attribute, value in element.attributes.items():
        if not attribute.startswith(("xml", "rdf:")):
            yield attribute.rpartition(":")[2], value
    for child in element.children:
        yield from _named_texts(child, name if child.prefix == "rdf:" else child.local)


def _has_position(file: tiff.Tiff, directory: int) -> bool:
    """A camera that has found no satellite writes zeros."""
    entries = file.entries(directory)
    values = (file.value(entries[tag]) for tag in _COORDINATES if tag in entries)
    return any(
        numerator
        for value in values
        for numerator, _ in struct.iter_unpack("II", value + bytes(-len(value) % 8))
    )
