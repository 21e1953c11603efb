"""Bytes to text and back."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tagfix.errors import TagfixError

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
Splice = tuple[int, int, str]
"""The start and the end of a stretch of text, and what takes its place."""


@dataclass(frozen=True)
class Text:
    """A file's text without its byte-order mark, and what it takes to write the file the same way."""

    path: Path
    content: str = ""
    codec: str = "utf-8"
    mark: str = ""

    @property
    def newline(self) -> str:
        found = re.search(r"\r\n|\n|\r", self.content)
        return found.group() if found else "\n"

    def encode(self, content: str) -> bytes:
        try:
            return (self.mark + content).encode(self.codec)
        except UnicodeEncodeError as error:
            letters = ascii(error.object[error.start : error.end])
            raise TagfixError(
                f"{self.path}: {self.codec} cannot hold {letters}; rename it, or export to another format"
            ) from error

    def error(self, position: int, cause: str) -> TagfixError:
        line = self.content.count("\n", 0, position) + 1
        return TagfixError(f"{self.path}, line {line}: {cause}")


def decode(path: Path, data: bytes, encoding: str | None) -> Text:
    remedy = "name its encoding with --encoding, such as cp1252 or utf-16"
    try:
        codec = _codec(encoding or "utf-8", data)
        content = data.decode(codec)
    except UnicodeError as error:
        raise TagfixError(f"{path}: is not {encoding or 'UTF-8'} text; {remedy}") from error
    except (LookupError, ValueError) as error:
        raise TagfixError(f"{path}: {encoding!r} is not a known encoding; {remedy}") from error
    # Both decode without an error, into garbage: UTF-16 as UTF-8, and a marked file as a code page.
    marked = data.startswith((codecs.BOM_UTF8, *UTF16_MARKS))
    if "\0" in content or (marked and not content.startswith("\ufeff")):
        raise TagfixError(f"{path}: is not {encoding or 'UTF-8'} text, or holds a NUL character; {remedy}")
    if content.startswith("\ufeff"):
        return Text(path, content[1:], codec, "\ufeff")
    return Text(path, content, codec)


def _codec(encoding: str, data: bytes) -> str:
    """The codec that leaves a byte-order mark in the text, so that writing gives the same bytes."""
    name = codecs.lookup(encoding).name
    if name in ("utf-16", "utf-32"):
        return name + ("-be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le")
    return name.removesuffix("-sig")


def spliced(content: str, splices: Iterable[Splice]) -> str:
    parts, done = [], 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
        parts += [content[done:start], replacement]
        done = end
    return "".join([*parts, content[done:]])
