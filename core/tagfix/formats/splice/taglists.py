"""Lists of tags within a text: finding the tags, and changing some while every other character stays."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from tagfix.formats.edits import Edit

WHOLE = "none"
"""The separator of a cell that holds one tag."""
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "bar": "|", "space": " ", "tab": "\t", "newline": "\n"}
_SEPARATOR_NAMES |= {"\\t": "\t", "\\n": "\n"}


class Token(NamedTuple):
    start: int
    end: int
    tag: str | None
    """`None` for a member of the list that is no tag, and always stays."""


def outcome(tags: Sequence[str | None], edit: Edit) -> tuple[dict[int, str | None], list[str]]:
    """The members of a list that change, each with its new name or `None`, and the tags to append."""
    present = {tag for tag in tags if tag not in edit.remove and tag not in edit.rename}
    fates: dict[int, str | None] = {}
    for index, tag in enumerate(tags):
        if tag in edit.remove:
            fates[index] = None
        elif tag is not None and tag in edit.rename:
            fates[index] = None if edit.rename[tag] in present else edit.rename[tag]
            present.add(edit.rename[tag])
    return fates, [tag for tag in dict.fromkeys(edit.add) if tag not in present]


def edit_tokens(
    content: str,
    tokens: Sequence[Token],
    edit: Edit,
    spell: Callable[[str], str],
    gap: str,
    after: int | None = None,
) -> str:
    """What replaces the text from the first token to the last. New tags go last, or after token `after`."""
    fates, added = outcome([token.tag for token in tokens], edit)
    written: list[str | None] = [content[token.start : token.end] for token in tokens]
    for index, new in fates.items():
        written[index] = new and spell(new)
    gaps = ["", *(content[left.end : right.start] for left, right in pairwise(tokens))]
    members = list(zip(gaps, written, strict=False))
    position = len(members) if after is None else after + 1
    members[position:position] = [(gap, spell(tag)) for tag in added]

    parts: list[str] = []
    passed: list[str] = []
    for before, member in members:
        passed.append(before)
        if member is not None:
            parts += [max(passed, key=_is_break) if parts else "", member]
            passed = []
    return "".join(parts)


def _is_break(gap: str) -> bool:
    """A line end, or kohya's mark after the positional tags, outlasts the tags around it."""
    return "\n" in gap or "\r" in gap or "|||" in gap


def usual_gap(content: str, tokens: Sequence[Token], default: str) -> str:
    return content[tokens[-2].end : tokens[-1].start] if len(tokens) > 1 else default


def separator_named(name: str) -> str:
    """The separator that a user typed or named."""
    return _SEPARATOR_NAMES.get(name.lower(), name.strip() or name)


@cache
def _boundary(separator: str) -> re.Pattern[str]:
    mark = {WHOLE: "(?!)", " ": r"\s"}.get(separator, rf"{re.escape(separator)}|[\r\n]")
    return re.compile(rf"(?:{mark})")


def split_tokens(content: str, separator: str) -> list[Token]:
    tokens, start = [], 0
    boundaries = [found.span() for found in _boundary(separator).finditer(content)]
    for end, following in [*boundaries, (len(content), 0)]:
        piece = content[start:end]
        if tag := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            tokens.append(Token(first, first + len(tag), tag))
        start = following
    return tokens


def split_tags(content: str, separator: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, _boundary(separator).split(content))))
