"""The tags within one image's JSON object, which programs repeat in several fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tagfix.collection import Item
from tagfix.formats.common.edits import Edit
from tagfix.formats.syntax.cells import CellStyle
from tagfix.formats.syntax.json_text import Node, dumps, tag_from
from tagfix.formats.syntax.tag_lists import WHOLE
from tagfix.formats.syntax.text import Splice, spliced

FLAGS = "flags"
"""labelme's and X-AnyLabeling's field: each class with true or false."""
EXIFTOOL_KEYWORDS = re.compile(r"(?:[\w-]+:)*(?:Subject|Keywords|LastKeywordXMP)")
"""ExifTool puts a group before each name if it is asked to."""
_EXIFTOOL_PATHS = re.compile(r"(?:[\w-]+:)*(?:(?P<slashed>TagsList)|HierarchicalSubject|CatalogSets)")
_BOORU_COPIES = re.compile(r"tag_string(?:_\w+)?|tags(?:_\w+)?")
"""The fields of a booru's post: all its tags, or those of one category."""
_GENERAL = "general"
_NO_CLASS = "__ignore__"
SPACED = CellStyle(" ", " ")
UNPARTED = CellStyle(WHOLE)
"""ExifTool writes a list of one keyword as a bare value."""


@dataclass(frozen=True)
class TagFields:
    tags_keys: tuple[str, ...]
    """All are read. New tags go to the first, and to those that have all the others."""
    text_key: str
    style: CellStyle
    """How a string holds several tags."""

    def tags(self, record: dict[str, Any]) -> tuple[str, ...]:
        found = (tag for key in self.tags_keys for tag in _tags_in(record.get(key), self.style))
        return tuple(dict.fromkeys(found))

    def item(self, name: str, record: dict[str, Any]) -> Item:
        return Item(name, self.tags(record), (tag_from(record.get(self.text_key)) or "").strip())

    def edited(self, content: str, edit: Edit) -> str:
        """`content` is the object alone, with any white space around it."""
        content = spliced(content, self._splices(Node.at(content, 0), edit))
        if edit.text is not None:
            content = spliced(content, [Node.at(content, 0).with_member(self.text_key, edit.text)])
        return content

    def _splices(self, record: Node, edit: Edit) -> Iterator[Splice]:
        held = set(self.tags(record.value))
        present = [key for key in self.tags_keys if record.value.get(key) is not None]
        if not present and edit.add:
            first = self.tags_keys[0]
            tags = edit.applied_to(())
            yield record.with_member(first, dict.fromkeys(tags, True) if first == FLAGS else list(tags))
        for key, node in record.members.items() if present else ():
            is_keywords = bool(EXIFTOOL_KEYWORDS.fullmatch(key))
            style = self.style if key in present else UNPARTED if is_keywords else SPACED
            own = _tags_in(node.value, style)
            if paths := key not in present and _EXIFTOOL_PATHS.fullmatch(key):
                yield from _edited_paths(node, edit, "/" if paths["slashed"] else "|")
            elif key in present or ((is_keywords or _BOORU_COPIES.fullmatch(key)) and held.issuperset(own)):
                has_all = (is_keywords or key in ("tags", "tag_string")) and set(own) == held
                share = (
                    edit if key == present[0] or has_all or key.endswith(_GENERAL) else replace(edit, add=())
                )
                yield from _edited_flags(node, share) if _is_flags(key, node) else _edited(node, share, style)
                count = record.members.get(key.replace("tag_string", "tag_count"))
                if count and count is not node and count.value == len(own):
                    yield count.replaced(len(share.applied_to(own)))


def _name(member: object) -> str | None:
    return tag_from(member.get("name") if isinstance(member, dict) else member)


def _tags_in(value: object, style: CellStyle) -> tuple[str, ...]:
    if isinstance(value, dict):
        flagged = [key for key, part in value.items() if part is True and key != _NO_CLASS and key.strip()]
        lists = (part for part in value.values() if isinstance(part, list))
        return (*flagged, *(tag for part in lists for tag in _tags_in(part, style)))
    if isinstance(value, list):
        return tuple(filter(None, map(_name, value)))
    return style.tags(value) if isinstance(value, str) else tuple(filter(None, [tag_from(value)]))


def _edited(node: Node, edit: Edit, style: CellStyle) -> Iterator[Splice]:
    own = _tags_in(node.value, style)
    if (decided := edit.applied_to(own)) == own:
        return
    if isinstance(node.value, list):
        objects = any(isinstance(member, dict) for member in node.value)
        yield node.edited(edit, (lambda tag: dumps({"name": tag})) if objects else dumps, _name)
    elif isinstance(node.value, dict):
        lists = {key: part for key, part in node.members.items() if isinstance(part.value, list)}
        for key, part in lists.items():
            yield from _edited(part, edit if key == _GENERAL else replace(edit, add=()), style)
        if edit.add and _GENERAL not in lists:
            yield node.with_member(_GENERAL, list(edit.add))
    elif isinstance(node.value, str) and style is not UNPARTED:
        yield node.replaced(style.edited(node.value, edit))
    else:
        yield node.replaced(list(decided))


def _edited_paths(node: Node, edit: Edit, mark: str) -> Iterator[Splice]:
    """A keyword's place in a hierarchy goes, or is renamed, with the keyword."""
    paths = {path: path.split(mark) for path in _tags_in(node.value, UNPARTED)}
    gone = tuple(path for path, parts in paths.items() if parts[-1] in edit.remove)
    names = {path: mark.join(edit.rename.get(part, part) for part in parts) for path, parts in paths.items()}
    yield from _edited(node, Edit(edit.add, gone, names), UNPARTED)


def _is_flags(key: str, node: Node) -> bool:
    if not isinstance(node.value, dict):
        return False
    return any(isinstance(value, bool) for value in node.value.values()) or key == FLAGS


def _edited_flags(node: Node, edit: Edit) -> Iterator[Splice]:
    """A flag that is taken back stays, as false, so that the program goes on offering it."""
    own = _tags_in(node.value, UNPARTED)
    decided = edit.applied_to(own)
    renamed = {old: new for old, new in edit.rename.items() if old in own and old not in edit.remove}
    new_names = [tag for tag in decided if tag not in node.value]
    for key, value in zip(node.children[::2], node.children[1::2], strict=True):
        if key.value not in decided and renamed.get(key.value) in new_names:
            new_names.remove(renamed[key.value])
            yield key.replaced(renamed[key.value])
        elif (key.value in own) != (key.value in decided):
            yield value.replaced(key.value in decided)
    if new_names and not node.children:
        yield node.replaced(dict.fromkeys(new_names, True))
    elif new_names:
        members = [node.with_member(name, True) for name in new_names]
        yield *members[0][:2], "".join(member for *_, member in members)
