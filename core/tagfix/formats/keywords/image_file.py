"""The XMP, IPTC and Windows keywords within an image file. Pillow reads them, and exiv2 writes them."""

import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

from tagfix.errors import TagfixError, import_extra
from tagfix.formats.keywords.hierarchy import Metadata, Revision, parts_of
from tagfix.formats.splice.packet import Packet
from tagfix.formats.text import decode

WRITABLE_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff"})
_CHARSET, _TITLE, _KEYWORDS, _CAPTION = (1, 90), (2, 5), (2, 25), (2, 120)
_UTF8 = b"\x1b%G"
_IPTC_KEYWORD_BYTES = 64
_TIFF_XMP, _TIFF_IPTC, _WINDOWS_KEYWORDS, _PHOTOSHOP_IPTC = 700, 33723, 0x9C9E, 0x0404


def load_exiv2() -> ModuleType:
    return import_extra("exiv2", "embedded", "Writing tags into image files")


@dataclass
class _Blocks:
    xmp: bytes = b""
    iptc: list[tuple[tuple[int, int], bytes]] = field(default_factory=list)
    windows: bytes = b""


def _read_blocks(file: BinaryIO) -> _Blocks:
    from PIL import Image, TiffImagePlugin, TiffTags

    from tagfix.images import FORMATS  # also lets Pillow open HEIC files

    start = file.read(8)
    if start[:4] in (b"II*\0", b"MM\0*", b"II+\0"):  # also DNG and most RAW files, which Pillow cannot open
        tags = TiffImagePlugin.ImageFileDirectory_v2(start + file.read(8) if b"+" in start[:4] else start)
        file.seek(tags.next)
        tags.load(file)
        # Photoshop declares IPTC a list of numbers, of which Pillow would keep the first.
        tags.tagtype |= dict.fromkeys((_TIFF_XMP, _TIFF_IPTC, _WINDOWS_KEYWORDS), TiffTags.UNDEFINED)
        xmp, iptc, windows = tags.get(_TIFF_XMP), tags.get(_TIFF_IPTC), tags.get(_WINDOWS_KEYWORDS)
    else:
        info = _png_text(file) if start.startswith(b"\x89PNG") else Image.open(file, formats=FORMATS).info
        xmp = info.get("xmp") or _raw_profile(info, "xmp")
        iptc = info.get("photoshop", {}).get(_PHOTOSHOP_IPTC) or _raw_profile(info, "iptc")
        exif = Image.Exif()
        with suppress(SyntaxError, struct.error):  # damaged Exif data hide no other keywords
            exif.load(info.get("exif") or b"")
        windows = exif.get(_WINDOWS_KEYWORDS)
    return _Blocks(_as_bytes(xmp).rstrip(b"\0"), list(_datasets(_as_bytes(iptc))), _as_bytes(windows))


def _as_bytes(value: object) -> bytes:
    first = value[0] if isinstance(value, tuple) else value
    return first if isinstance(first, bytes) else b""


def _png_text(file: BinaryIO) -> dict[Any, Any]:
    """Text may follow the pixels, which `Image.open` would have to decode to get there."""
    from PIL.PngImagePlugin import PngStream

    file.seek(8)
    stream = PngStream(file)
    try:
        while (chunk := stream.read())[0] != b"IEND":
            if chunk[0] in (b"iTXt", b"zTXt", b"tEXt", b"eXIf"):
                stream.call(*chunk)
            file.seek(chunk[1] + chunk[2] + 4)
    except struct.error:
        pass  # a truncated image keeps the tags that came before the cut
    return stream.im_info


def _raw_profile(info: dict[Any, Any], kind: str) -> bytes:
    """ImageMagick's way to put a block in a PNG file: its name, its length, and hexadecimal digits."""
    return bytes.fromhex("".join(info.get(f"Raw profile type {kind}", "").split("\n")[3:]))


def _datasets(block: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    position = block.find(b"8BIM\x04\x04") + 12 if block.startswith(b"8BIM") else 0
    while position + 5 <= len(block) and block[position] == 0x1C:
        _, record, number, size = struct.unpack_from(">BBBH", block, position)
        position += 5
        if size & 0x8000:  # the length of a long dataset follows, in this many bytes
            digits = size & 0x7FFF
            size, position = int.from_bytes(block[position : position + digits]), position + digits
        yield (record, number), block[position : position + size]
        position += size


class ImageFile:
    """`encoding` is for IPTC text that does not say that it is UTF-8."""

    def __init__(self, path: Path, file: BinaryIO, encoding: str | None) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                self._blocks = blocks = _read_blocks(file)
        except Exception as error:  # Pillow meets a damaged file with errors of every type
            raise UnreadableImage(
                f"{path}: its metadata cannot be read; repair or replace the file"
            ) from error
        self.path = path
        self._is_utf8 = (_CHARSET, _UTF8) in blocks.iptc
        self._encoding = None if self._is_utf8 else encoding
        self.packet = Packet(decode(path, blocks.xmp, None)) if blocks.xmp.strip() else Packet.new(path)
        xmp = self.packet.metadata
        self._known = sorted(parts_of(xmp.keywords))
        self._iptc = [self._whole(value) for key, value in blocks.iptc if key == _KEYWORDS]
        windows = blocks.windows.decode("utf-16-le", "replace").partition("\0")[0]
        self._windows = [entry.strip() for entry in windows.split(";") if entry.strip()]
        self._windows_paths = {"/".join(keyword): "|".join(keyword) for keyword in xmp.keywords}
        self._windows = [self._windows_paths.get(entry, entry) for entry in self._windows]
        text = xmp.text or "\n".join(
            self._text(value) for key, value in blocks.iptc if key in (_TITLE, _CAPTION)
        )
        self.metadata = Metadata([*xmp.flat, *filter(str.strip, self._iptc), *self._windows], xmp.tree, text)

    @classmethod
    def at(cls, path: Path, encoding: str | None) -> "ImageFile":
        try:
            if not path.is_file():
                raise UnreadableImage(f"{path}: is not an ordinary file; remove it, or repair the link")
            with path.open("rb") as file:
                return cls(path, file, encoding)
        except OSError as error:
            raise UnreadableImage(
                f"{path}: cannot be read ({error.strerror}); check its permissions"
            ) from error

    def _text(self, value: bytes) -> str:
        return decode(self.path, value.rstrip(b"\0"), self._encoding).content

    def _whole(self, value: bytes) -> str:
        """IPTC cuts a long keyword short, which XMP holds in full."""
        if len(value) > _IPTC_KEYWORD_BYTES - 4:
            return next(
                (part for part in self._known if part.encode().startswith(value)), None
            ) or self._text(value)
        return self._text(value)

    def revised(self, data: bytes, revision: Revision) -> bytes:
        exiv2 = load_exiv2()
        exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
        try:
            image = exiv2.ImageFactory.open(data)
            image.readMetadata()
            if self._blocks.xmp.strip() or revision.fresh:
                packet = self.packet.revised(revision).decode()
                image.setXmpPacket(packet)
                image.xmpData().setPacket(packet)
                image.writeXmpFromPacket(True)
            else:
                image.clearXmpPacket()
            if self._iptc:
                self._revise_iptc(exiv2, image.iptcData(), revision)
            if self._windows:
                self._revise_windows(image.exifData(), revision)
            image.writeMetadata()
            return bytes(image.data())
        except exiv2.Exiv2Error as error:
            cause = " ".join(str(error.message).split())
            raise TagfixError(f"{self.path}: cannot take tags ({cause}); export with --format xmp") from error

    def _revise_iptc(self, exiv2: ModuleType, datasets: Any, revision: Revision) -> None:
        fates, appended = revision.of_flat(self._iptc)
        old = [value for key, value in self._blocks.iptc if key == _KEYWORDS]
        values = [
            value if index not in fates else self._encoded(datasets, fates[index] or "")
            for index, value in enumerate(old)
        ]
        values += [self._encoded(datasets, entry) for entry in appended]
        key = exiv2.IptcKey("Iptc.Application2.Keywords")
        while (found := datasets.findKey(key)) != datasets.end():
            datasets.erase(found)
        for value in filter(None, values):
            datasets.add(exiv2.Iptcdatum(key, exiv2.DataValue(value)))

    def _encoded(self, datasets: Any, keyword: str) -> bytes:
        if not keyword.isascii() and not self._is_utf8 and not self._encoding:
            if not all(_is_utf8(value) for (record, _), value in self._blocks.iptc if record == 2):
                raise TagfixError(
                    f"{self.path}: its IPTC text is not UTF-8; name its encoding with --encoding"
                )
            datasets["Iptc.Envelope.CharacterSet"] = _UTF8.decode()
        return decode(self.path, b"", self._encoding).encode(keyword)

    def _revise_windows(self, exif: Any, revision: Revision) -> None:
        fates, appended = revision.of_flat(self._windows)
        kept: Sequence[str] = [
            new for index, old in enumerate(self._windows) if (new := fates.get(index, old))
        ]
        joined = ";".join(entry.replace("|", "/") for entry in [*kept, *appended] if ";" not in entry)
        exif["Exif.Image.XPKeywords"] = " ".join(map(str, (joined + "\0").encode("utf-16-le")))


def _is_utf8(value: bytes) -> bool:
    return value.decode(errors="ignore").encode() == value


class UnreadableImage(TagfixError):
    """The file is no image whose metadata can be found."""
