"""JSON with positions, so that one value can change while the rest of the file keeps its bytes."""

import json
import re
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tagfix.errors import TagfixError
from tagfix.formats.common.edits import Edit
from tagfix.formats.syntax.tag_lists import Token, edit_tokens, usual_gap
from tagfix.formats.syntax.text import Splice, Text


def _unchanged(members: dict[str, Any]) -> object:
    """The decoder lets other threads run only while it calls back into Python."""
    return members


_DECODER = json.JSONDecoder(object_hook=_unchanged)
_FILLER = re.compile(r"[\s,:]*")


def load(text: Text, kept: Callable[[dict[str, Any]], object] = _unchanged) -> Any:
    """`kept` gives what to keep of each object."""
    try:
        return json.loads(text.content, object_hook=kept)
    except json.JSONDecodeError as error:
        raise text.error(error.pos, f"is not valid JSON ({error.msg}); correct that line") from error
    except (RecursionError, ValueError) as error:
        raise TagfixError(
            f"{text.path}: nests too deep or holds an endless number; export it again"
        ) from error


def dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def objects_in(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    members = holder.get(key)
    return [member for member in members if isinstance(member, dict)] if isinstance(members, list) else []


def tag_from(value: object) -> str | None:
    """The tag that a JSON string or number stands for."""
    if isinstance(value, str):
        return value if value.strip() else None
    if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
        return None
    return str(value).removesuffix(".0")


@dataclass
class Node:
    """A value within text that is known to be valid JSON."""

    content: str
    start: int
    end: int
    value: Any

    @classmethod
    def at(cls, content: str, position: int) -> "Node":
        filler = _FILLER.match(content, position)
        start = filler.end() if filler else position
        value, end = _DECODER.raw_decode(content, start)
        return cls(content, start, end, value)

    @classmethod
    def whole(cls, content: str, value: object) -> "Node":
        """For a text that has been loaded as this value, which spares decoding it again."""
        return cls(content, len(content) - len(content.lstrip()), len(content.rstrip()), value)

    def _parts(self) -> Iterator["Node"]:
        position, last = self.start + 1, self.start + len(self.content[self.start : self.end - 1].rstrip())
        while position < last:
            part = Node.at(self.content, position)
            position = part.end
            yield part

    @cached_property
    def children(self) -> list["Node"]:
        """The members of a list, or the keys and values of an object in turn."""
        return list(self._parts())

    @cached_property
    def members(self) -> dict[str, "Node"]:
        return {key.value: value for key, value in zip(self.children[::2], self.children[1::2], strict=True)}

    def replaced(self, value: object) -> Splice:
        return self.start, self.end, dumps(value)

    def _gap(self, stride: int) -> str:
        """What this list or object has between two members."""
        if len(self.children) > stride:
            return self.content[self.children[-stride - 1].end : self.children[-stride].start]
        indent = self.content[self.start + 1 : self.children[0].start] if self.children else ""
        return "," + (indent or " ")

    def with_member(self, key: str, value: object) -> Splice:
        """Set a member of an object."""
        if key in self.members:
            return self.members[key].replaced(value)
        end = self.children[-1].end if self.children else self.start + 1
        return end, end, f"{self._gap(2) if self.children else ''}{dumps(key)}: {dumps(value)}"

    def listed(self, key: str) -> list["Node"]:
        """The members of the list that an object holds under a key."""
        return self.members[key].children if isinstance(self.value.get(key), list) else []

    def with_more(self, key: str, values: list[Any]) -> Splice:
        """Append to the list that an object holds under a key."""
        if not (members := self.listed(key)):
            return self.with_member(key, values)
        gap = self.members[key]._gap(1)
        return members[-1].end, members[-1].end, "".join(gap + dumps(value) for value in values)

    def with_only(self, kept: Set[int]) -> Splice:
        """Keep some members of a list or an object, by their index."""
        stride = 2 if isinstance(self.value, dict) else 1
        spans = list(zip(self.children[::stride], self.children[stride - 1 :: stride], strict=True))
        members = (self.content[spans[index][0].start : spans[index][1].end] for index in sorted(kept))
        return spans[0][0].start, spans[-1][1].end, self._gap(stride).join(members)

    def edited(
        self,
        edit: Edit,
        spell: Callable[[str], str] = dumps,
        tag_of: Callable[[Any], str | None] = tag_from,
    ) -> Splice:
        """Change a list of tags."""
        tokens = [Token(child.start, child.end, tag_of(child.value)) for child in self.children]
        inner = edit_tokens(self.content, tokens, edit, spell, usual_gap(self.content, tokens, self._gap(1)))
        if tokens and inner:
            return tokens[0].start, tokens[-1].end, inner
        return self.start, self.end, f"[{inner}]"
