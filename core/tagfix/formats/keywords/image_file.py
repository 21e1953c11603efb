"""The XMP, IPTC and Windows keywords within an image file. Pillow reads them; `containers` writes them."""

import struct
import warnings
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from tagfix.errors import TagfixError
from tagfix.formats.common.spelling import plain_tag
from tagfix.formats.keywords.containers import Blocks, photoshop, png, tiff, with_blocks
from tagfix.formats.keywords.hierarchy import Pieces, Revision, spelled_parts, split_keyword
from tagfix.formats.keywords.iptc import Iptc
from tagfix.formats.keywords.packet import Packet

WRITABLE_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff"})
_PHOTOSHOP_IPTC = 0x0404
_EXIF_CODECS = {
    tiff.DESCRIPTION: "utf-8",
    tiff.WINDOWS_TITLE: "utf-16-le",
    tiff.WINDOWS_KEYWORDS: "utf-16-le",
}


class UnreadableImage(TagfixError):
    """The file is no image whose metadata can be found."""


class NeedsCodec(TagfixError):
    """The file may hold keywords, but its kind needs a library that is not installed."""


def _read_blocks(file: BinaryIO) -> Blocks:
    from PIL import Image, TiffImagePlugin, TiffTags

    from tagfix.images import open_image

    start = file.read(8)
    if start[:4] in (b"II*\0", b"MM\0*", b"II+\0"):  # also DNG and most RAW files, which Pillow cannot open
        tags = TiffImagePlugin.ImageFileDirectory_v2(start + file.read(8) if b"+" in start[:4] else start)
        file.seek(tags.next)
        tags.load(file)
        # Photoshop declares IPTC a list of numbers, of which Pillow would keep the first.
        numbers = tiff.XMP, tiff.IPTC, *tiff.EXIF_TAGS
        tags.tagtype |= dict.fromkeys(numbers, TiffTags.UNDEFINED)
        xmp, iptc, *values = map(tags.get, numbers)
    else:
        info = _png_text(file) if start.startswith(b"\x89PNG") else open_image(file).info
        xmp = info.get("xmp") or png.raw_profile(info.get("Raw profile type xmp", ""))
        iptc = png.raw_profile(info.get("Raw profile type iptc", ""))
        iptc = photoshop.iptc_in(iptc) or iptc or info.get("photoshop", {}).get(_PHOTOSHOP_IPTC)
        exif = Image.Exif()
        with suppress(SyntaxError, struct.error):  # damaged Exif data hide no other keywords
            exif.load(info.get("exif") or b"")
        values = list(map(exif.get, tiff.EXIF_TAGS))
    return Blocks(
        _as_bytes(xmp), _as_bytes(iptc), dict(zip(tiff.EXIF_TAGS, map(_as_bytes, values), strict=True))
    )


def _as_bytes(value: object) -> bytes:
    first = value[0] if isinstance(value, tuple) else value
    if isinstance(first, str):
        return first.encode("latin-1")  # as Pillow decoded it
    return first if isinstance(first, bytes) else b""


def _until_nul(value: bytes, codec: str) -> bytes:
    width = len("\0".encode(codec))
    ends = (end for end in range(0, len(value), width) if not any(value[end : end + width]))
    return value[: next(ends, None)]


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


class ImageFile:
    """`encoding` is for IPTC text that does not say that it is UTF-8. `pieces` parts a joined entry."""

    def __init__(
        self, path: Path, file: BinaryIO, encoding: str | None, pieces: Pieces | None = None
    ) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                blocks = _read_blocks(file)
        except TagfixError as error:
            raise NeedsCodec(f"{path}: {error}") from error
        except Exception as error:  # Pillow meets a damaged file with errors of every type
            raise UnreadableImage(
                f"{path}: its metadata cannot be read; repair or replace the file"
            ) from error
        self._has_xmp = bool(blocks.xmp.strip(b"\0 \t\r\n"))
        packet = Packet.embedded(path, blocks.xmp) if self._has_xmp else Packet.new(path)
        self._iptc = Iptc(path, blocks.iptc, encoding, packet.entries)
        self._exif = {tag: _until_nul(value, _EXIF_CODECS[tag]) for tag, value in blocks.exif.items()}
        try:
            windows = self._exif[tiff.WINDOWS_KEYWORDS].decode("utf-16-le")
        except UnicodeError as error:
            raise TagfixError(
                f"{path}: its Windows keywords are not valid UTF-16; save them again"
            ) from error
        self._as_stored = [self._iptc.keywords, list(filter(None, map(str.strip, windows.split(";"))))]
        self.packet = packet.separated(pieces) if pieces else packet
        xmp = self.packet.metadata
        paths = {"/".join(keyword): "|".join(keyword) for keyword in xmp.keywords}
        self._fields = [[paths.get(plain_tag(entry), entry) for entry in field] for field in self._as_stored]
        self._spelling = dict(
            zip(map(split_keyword, chain(*self._fields)), chain(*self._as_stored), strict=True)
        )
        if pieces:
            self._fields = [[piece for entry in field for piece in pieces(entry)] for field in self._fields]
        self._caption = self.packet.caption if xmp.text else self._iptc.caption
        self.metadata = replace(
            xmp,
            flat=[*xmp.flat, *self._fields[0], *self._fields[1]],
            text=self._caption.text,
            alone=xmp.alone + [field[0] for field in self._fields if len(field) == 1],
            spelled=xmp.spelled + spelled_parts(chain(*self._as_stored)),
        )

    @classmethod
    def at(cls, path: Path, encoding: str | None, pieces: Pieces | None = None) -> "ImageFile":
        try:
            if not path.is_file():
                raise UnreadableImage(f"{path}: is not an ordinary file; remove it, or repair the link")
            with path.open("rb") as file:
                return cls(path, file, encoding, pieces)
        except OSError as error:
            raise UnreadableImage(
                f"{path}: cannot be read ({error.strerror}); check its permissions"
            ) from error

    def revised(self, data: bytes, revision: Revision) -> bytes:
        """The file's bytes with the new keywords and text. A field that it lacks is made only in XMP."""
        needs_xmp = self._has_xmp or revision.fresh or revision.text
        xmp = self.packet.revised(revision, self._caption) if needs_xmp else b""
        iptc, windows = (self._revised_field(field, revision) if field else [] for field in self._fields)
        caption = None if revision.text is None else self._caption.holding(revision.text)
        exif = {}
        if windows != self._as_stored[1]:
            exif[tiff.WINDOWS_KEYWORDS] = ";".join(
                entry.replace("|", "/") for entry in windows if ";" not in entry
            )
        if caption:
            # Cameras put their own name into these, so only a copy of the old text follows.
            for tag in (tiff.DESCRIPTION, tiff.WINDOWS_TITLE):
                for old, new in zip(self._caption, caption, strict=True):
                    with suppress(UnicodeError):
                        if old and old != new and self._exif[tag].decode(_EXIF_CODECS[tag]).strip() == old:
                            exif[tag] = new
        values = {tag: (value + "\0").encode(_EXIF_CODECS[tag]) for tag, value in exif.items()}
        return with_blocks(data, Blocks(xmp, self._iptc.holding(iptc, caption), values))

    def _revised_field(self, entries: list[str], revision: Revision) -> list[str]:
        slashed = self.packet.has_paths_throughout
        old = list(map(split_keyword, entries))
        replacements, appended = (revision.of_tree if slashed else revision.of_flat)(old)
        new = [*filter(None, (replacements.get(index, entry) for index, entry in enumerate(old))), *appended]
        if revision.reorders:
            new = [
                new[place]
                for place in revision.sorted_places([split_keyword("|".join(each)) for each in new])
            ]
        return [self._spelling.get(keyword) or ("/" if slashed else "|").join(keyword) for keyword in new]
