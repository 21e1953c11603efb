"""XML with positions, so that one element can change while the rest of the file keeps its bytes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from tagfix.errors import TagfixError
from tagfix.formats.syntax.text import UTF16_MARKS, Splice, Text, decode
from tagfix.limits import MAX_NESTING

UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;", "\n": "&#10;", "\t": "&#9;"}
)
_OPENING = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")


def escaped(value: str) -> str:
    if UNWRITABLE.search(value):
        raise TagfixError(
            f"{value[:60]!a}: XML cannot hold its control character; rename it, or export as CSV"
        )
    return value.translate(_ESCAPES)


@dataclass(slots=True, eq=False)
class Element:
    content: str
    """The whole document."""
    name: str
    """As written, with its prefix."""
    attributes: dict[str, str]
    namespaces: Mapping[str, str]
    start: int
    inner_end: int = 0
    text: str = ""
    children: list["Element"] = field(default_factory=list)

    @property
    def local(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        """With its colon, if there is one."""
        return self.name.removesuffix(self.local)

    def expanded(self, name: str) -> tuple[str, str]:
        """The namespace and the local part of a name that is used in this element."""
        prefix, _, local = name.rpartition(":")
        return self.namespaces.get(prefix, ""), local

    def all(self, local: str) -> list["Element"]:
        return [child for child in self.children if child.local == local]

    def text_of(self, local: str) -> str:
        return next((child.text.strip() for child in self.all(local)), "")

    def descendants(self, local: str) -> Iterator["Element"]:
        for child in self.children:
            if child.local == local:
                yield child
            else:
                yield from child.descendants(local)

    @property
    def inner_start(self) -> int:
        opening = _OPENING.match(self.content, self.start)
        assert opening
        return opening.end()

    @property
    def _closes_itself(self) -> bool:
        return self.content[self.inner_start - 2] == "/"

    @property
    def end(self) -> int:
        return self.inner_start if self._closes_itself else self.content.index(">", self.inner_end) + 1

    @property
    def lead(self) -> str:
        """The line end and the indentation before the element."""
        before = self.content[max(0, self.start - 200) : self.start]
        found = re.search(r"(?:\r\n|\n|\r)[ \t]*\Z", before)
        return found.group() if found else ""

    @property
    def inner_lead(self) -> str:
        if self.children:
            return self.children[-1].lead
        return self.lead and self.lead + " "

    def removed(self) -> Splice:
        return self.start - len(self.lead), self.end, ""

    def holding(self, markup: str) -> Splice:
        if self._closes_itself:
            return self.inner_start - 2, self.inner_start, f">{markup}</{self.name}>"
        return self.inner_start, self.inner_end, markup

    def extended(self, markups: Sequence[str]) -> Splice:
        added = "".join(self.inner_lead + markup for markup in markups)
        if self.children or not added:
            end = self.children[-1].end if self.children else self.start
            return end, end, added
        kept = "" if self._closes_itself else self.content[self.inner_start : self.inner_end].rstrip()
        return self.holding(kept + added + self.lead)

    def with_attribute(self, name: str, value: str) -> Splice:
        """Change an attribute that the element has."""
        return *self._attribute(name).span(2), f'"{escaped(value)}"'

    def without_attribute(self, name: str) -> Splice:
        return *self._attribute(name).span(), ""

    def _attribute(self, name: str) -> re.Match[str]:
        every = _ATTRIBUTE.finditer(self.content, self.start, self.inner_start)
        return next(found for found in every if found[1] == name)


def decode_xml(path: Path, data: bytes, encoding: str | None) -> Text:
    """An XML file states its own encoding. `encoding` is for one that does not, or does so wrongly."""
    declared = re.match(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""", data[:200])
    stated = "utf-16" if data.startswith(UTF16_MARKS) else declared and declared[1].decode()
    return decode(path, data, encoding or stated)


def parse_xml(text: Text) -> Element:
    """The root element. A document type with entities is refused, so nothing is expanded or fetched."""
    content = text.content
    skipped = len(content) - len(content.lstrip())
    data = content[skipped:].encode(errors="surrogatepass")
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    stack = [Element(content, "", {}, {}, 0)]
    pieces: list[list[str]] = [[]]
    byte, character = 0, skipped

    def position() -> int:
        nonlocal byte, character
        character += len(data[byte : parser.CurrentByteIndex].decode())
        byte = parser.CurrentByteIndex
        return character

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_NESTING:
            raise text.error(
                position(), f"nests deeper than the limit of {MAX_NESTING} levels; export it again"
            )
        namespaces = stack[-1].namespaces
        if declared := {key[6:]: value for key, value in attributes.items() if key.startswith("xmlns")}:
            namespaces = {**namespaces, **declared}
        element = Element(content, name, attributes, namespaces, position())
        stack[-1].children.append(element)
        stack.append(element)
        pieces.append([])

    def end(name: str) -> None:
        element = stack.pop()
        element.inner_end, element.text = position(), "".join(pieces.pop())

    def doctype(name: str, system: str | None, public: str | None, has_declarations: int) -> None:
        if has_declarations or system:
            raise text.error(position(), "has a DOCTYPE, whose entities tagfix does not expand; remove it")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda piece: pieces[-1].append(piece)
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        line = error.lineno + content.count("\n", 0, skipped)
        cause = expat.ErrorString(error.code)
        raise TagfixError(
            f"{text.path}, line {line}: is not valid XML ({cause}); repair or replace it"
        ) from error
    finally:  # the handlers refer to the parser, and such a cycle would keep every file's tree alive
        parser.StartElementHandler = parser.EndElementHandler = parser.StartDoctypeDeclHandler = None
    return stack[0].children[0]
