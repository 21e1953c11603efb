"""The tags within one image's JSON object, which downloaders repeat in several fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tagfix.formats.common.edits import Edit
from tagfix.formats.syntax.cells import CellStyle
from tagfix.formats.syntax.json_text import Node, dumps, tag_from
from tagfix.formats.syntax.text import Splice, spliced

_COPIES = re.compile(r"tag_string(?:_\w+)?|tags(?:_\w+)?")
"""The fields of a booru's post: all its tags, or those of one category."""
_GENERAL = "general"
_SPACED = CellStyle(" ", " ")


@dataclass(frozen=True)
class TagFields:
    tags_key: str
    text_key: str
    style: CellStyle
    """How a string holds several tags."""

    def tags(self, record: dict[str, Any]) -> tuple[str, ...]:
        return _tags_in(record.get(self.tags_key), self.style)

    def text(self, record: dict[str, Any]) -> str:
        text = record.get(self.text_key)
        return text.strip() if isinstance(text, str) else ""

    def edited(self, content: str, edit: Edit) -> str:
        record = Node.at(content, 0)
        content = spliced(content, self._splices(record, edit))
        if edit.text is not None:
            content = spliced(content, [Node.at(content, 0).with_member(self.text_key, edit.text)])
        return content

    def _splices(self, record: Node, edit: Edit) -> Iterator[Splice]:
        held = set(self.tags(record.value))
        if not isinstance(record.value.get(self.tags_key), list | dict | str):
            tags = edit.applied_to(self.tags(record.value))
            yield from [record.with_member(self.tags_key, list(tags))] * (set(tags) != held)
            return
        for key, node in record.members.items():
            style = self.style if key == self.tags_key else _SPACED
            own = _tags_in(node.value, style)
            if key != self.tags_key and not (_COPIES.fullmatch(key) and held.issuperset(own)):
                continue
            whole = key in (self.tags_key, "tags", "tag_string") and set(own) == held
            share = edit if whole or key.endswith(_GENERAL) else replace(edit, add=())
            yield from _edited(node, share, style)
            count = record.members.get(key.replace("tag_string", "tag_count"))
            if count and count is not node and count.value == len(own):
                yield count.replaced(len(share.applied_to(own)))


def _name(member: object) -> str | None:
    return tag_from(member.get("name") if isinstance(member, dict) else member)


def _tags_in(value: object, style: CellStyle) -> tuple[str, ...]:
    if isinstance(value, dict):
        return tuple(
            tag for part in value.values() if isinstance(part, list) for tag in _tags_in(part, style)
        )
    if isinstance(value, list):
        return tuple(filter(None, map(_name, value)))
    return style.tags(value) if isinstance(value, str) else tuple(filter(None, [tag_from(value)]))


def _edited(node: Node, edit: Edit, style: CellStyle) -> Iterator[Splice]:
    own = _tags_in(node.value, style)
    if edit.applied_to(own) == own:
        return
    if isinstance(node.value, str):
        yield node.replaced(style.edited(node.value, edit))
    elif isinstance(node.value, list):
        objects = any(isinstance(member, dict) for member in node.value)
        yield node.edited(edit, (lambda tag: dumps({"name": tag})) if objects else dumps, _name)
    elif isinstance(node.value, dict):
        lists = {key: part for key, part in node.members.items() if isinstance(part.value, list)}
        for key, part in lists.items():
            yield from _edited(part, edit if key == _GENERAL else replace(edit, add=()), style)
        if edit.add and _GENERAL not in lists:
            yield node.with_member(_GENERAL, list(edit.add))
