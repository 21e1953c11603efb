"""The datasets of an IPTC block."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tagfix.formats.keywords.caption import Caption
from tagfix.formats.keywords.containers import UnsafeToWrite
from tagfix.formats.syntax.text import decode

_ENVELOPE_VERSION, _CHARSET, _TITLE, KEYWORDS, _CAPTION = (1, 0), (1, 90), (2, 5), (2, 25), (2, 120)
_UTF8 = b"\x1b%G"
_MOST_BYTES = {_TITLE: 64, KEYWORDS: 64, _CAPTION: 2000}
_JOINTS = (",", ", ", ";", "; ")


class _Dataset(NamedTuple):
    key: tuple[int, int]
    value: bytes
    whole: bytes


def datasets_in(block: bytes) -> Iterator[_Dataset]:
    start = 0
    while start + 5 <= len(block) and block[start] == 0x1C:
        _, record, number, size = struct.unpack_from(">BBBH", block, start)
        position = start + 5
        if size & 0x8000:  # the length of a long dataset follows, in this many bytes
            digits = size & 0x7FFF
            size, position = int.from_bytes(block[position : position + digits]), position + digits
        yield _Dataset((record, number), block[position : position + size], block[start : position + size])
        start = position + size


def _dataset(key: tuple[int, int], value: bytes) -> _Dataset:
    return _Dataset(key, value, struct.pack(">BBBH", 0x1C, *key, len(value)) + value)


def _as_exiftool_repeats(in_xmp: Sequence[str]) -> dict[bytes, str]:
    """XMP's keywords by the bytes that ExifTool copies into IPTC. An entry with these says nothing new."""
    repeats = {}
    for keyword in in_xmp:
        with suppress(UnicodeError):
            if not keyword.isascii():
                repeats[keyword.encode("cp1252")[: _MOST_BYTES[KEYWORDS]]] = keyword
    return repeats


class Iptc:
    """`encoding` is for a block that does not say that it is UTF-8. `in_xmp` has the keywords in full."""

    def __init__(self, path: Path, block: bytes, encoding: str | None, in_xmp: Sequence[str]) -> None:
        self._path, self._datasets = path, list(datasets_in(block))
        self._rest = block[sum(len(dataset.whole) for dataset in self._datasets) :].rstrip(b"\0")
        self._is_utf8 = any(dataset[:2] == (_CHARSET, _UTF8) for dataset in self._datasets)
        self._encoding = None if self._is_utf8 else encoding
        self._in_xmp = in_xmp
        self._entries = [found for found in self._datasets if found.key == KEYWORDS and found.value.strip()]
        self._repeats = {} if self._is_utf8 or encoding else _as_exiftool_repeats(in_xmp)
        self.keywords = [self._in_full(entry.value) for entry in self._entries]

    @property
    def caption(self) -> Caption:
        values = {key: value for key, value, _ in self._datasets}
        return Caption(*(self._text(values.get(key, b"")).strip() for key in (_TITLE, _CAPTION)))

    def _text(self, value: bytes) -> str:
        return decode(self._path, value.rstrip(b"\0"), self._encoding).content

    def _in_full(self, value: bytes) -> str:
        """IPTC cuts a long entry short, be it one keyword or all of them joined."""
        if value in self._repeats:
            return self._repeats[value]
        if len(value) > _MOST_BYTES[KEYWORDS] - 4:
            for whole in [*self._in_xmp, *(joint.join(self._in_xmp) for joint in _JOINTS)]:
                with suppress(UnicodeError):
                    if whole.encode(self._encoding or "utf-8").startswith(value):
                        return whole
        return self._text(value)

    def holding(self, keywords: Sequence[str], caption: Caption | None) -> bytes:
        """The block with new values for the fields that it has, or nothing if it stays the same."""
        old = dict(zip(self.keywords, self._entries, strict=True))
        fields = {KEYWORDS: [old.get(new) or self._encoded(KEYWORDS, new) for new in keywords]}
        for key, new in zip((_TITLE, _CAPTION), caption or (), strict=False):
            fields[key] = [self._encoded(key, new)] if new else []
        pending, datasets = dict(fields), []
        for found in self._datasets:
            datasets += pending.pop(found.key, []) if found.key in fields else [found]
        if datasets == self._datasets:
            return b""
        is_ascii = all(found.value.isascii() for found in set(datasets).difference(self._datasets))
        if not (self._is_utf8 or self._encoding or is_ascii):
            datasets = self._declared_utf8(datasets)
        return b"".join(dataset.whole for dataset in datasets) + self._rest or bytes(4)

    def _encoded(self, key: tuple[int, int], value: str) -> _Dataset:
        codec, value = self._encoding or "utf-8", value[: _MOST_BYTES[key]]
        try:
            while len(data := value.encode(codec)) > _MOST_BYTES[key]:
                value = value[:-1]
        except UnicodeEncodeError as error:
            raise UnsafeToWrite(f"its IPTC text in {codec} cannot hold {value!r}") from error
        return _dataset(key, data)

    def _declared_utf8(self, datasets: list[_Dataset]) -> list[_Dataset]:
        datasets = [
            self._encoded(KEYWORDS, self._repeats[found.value])
            if found.key == KEYWORDS and found.value in self._repeats
            else found
            for found in datasets
        ]
        try:
            b"\n".join(found.value for found in datasets if found.key[0] == 2).decode()
        except UnicodeError as error:
            raise UnsafeToWrite("its IPTC text is not UTF-8, and no --encoding was given") from error
        envelope = [found for found in datasets if found.key[0] == 1 and found.key != _CHARSET]
        envelope = [*(envelope or [_dataset(_ENVELOPE_VERSION, b"\0\4")]), _dataset(_CHARSET, _UTF8)]
        return sorted(envelope, key=lambda found: found.key) + [
            found for found in datasets if found.key[0] != 1
        ]
