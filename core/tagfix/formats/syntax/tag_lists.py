"""Lists of tags within a text: finding the tags, and changing some while every other character stays."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from tagfix.formats.common.edits import Edit

WHOLE = "none"
"""The separator of a cell that holds one tag."""
COMMAS = ",\uff0c\u3001\uff64\u060c"
"""ASCII, full-width, ideographic and Arabic. A separator of several of these means any one of them."""
SEMICOLONS = ";\uff1b\u061b"
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "bar": "|", "space": " ", "tab": "\t", "newline": "\n"}
_SEPARATOR_NAMES |= {"\\t": "\t", "\\n": "\n"}


class Token(NamedTuple):
    start: int
    end: int
    tag: str | None
    """`None` for a member of the list that is no tag, and always stays."""
    wrapping: tuple[str, str] = ("", "")
    """What stands before and after the tag within the token, such as the brackets of a weight."""


class _Member(NamedTuple):
    gap: str
    """What parts it from the member before."""
    written: str | None
    """`None` for a member that is removed."""
    tag: str | None


def outcome(tags: Sequence[str | None], edit: Edit) -> tuple[dict[int, str | None], list[str]]:
    """The members of a list that change, each with its new name or `None`, and the tags to append."""
    targets = set(edit.rename.values())
    present: set[str | None] = set()
    replacements: dict[int, str | None] = {}
    for index, tag in enumerate(tags):
        new = None if tag is None or tag in edit.remove else edit.rename.get(tag, tag)
        if new in targets and new in present:
            new = None
        if new != tag or tag in edit.paths:
            replacements[index] = new
        present.add(new)
    return replacements, [tag for tag in dict.fromkeys(edit.add) if tag not in present]


def sorted_places(tags: Sequence[str | None], edit: Edit) -> list[int]:
    """For each place of an edited list, the index of the member that belongs there. Only tags move."""
    rank = {tag: place for place, tag in enumerate(dict.fromkeys((*edit.pinned, *edit.order)))}
    tagged = [index for index, tag in enumerate(tags) if tag is not None]
    moved = iter(sorted(tagged, key=lambda index: rank.get(tags[index] or "", len(rank))))
    return [index if tag is None else next(moved) for index, tag in enumerate(tags)]


def edit_tokens(
    content: str,
    tokens: Sequence[Token],
    edit: Edit,
    spell: Callable[[str], str],
    gap: str,
    after: int | None = None,
) -> str:
    """What replaces the text from the first token to the last. New tags go last, or after token `after`."""
    replacements, added = outcome([token.tag for token in tokens], edit)
    members = []
    for index, token in enumerate(tokens):
        before = content[tokens[index - 1].end : token.start] if index else ""
        if index not in replacements:
            members.append(_Member(before, content[token.start : token.end], token.tag))
        else:
            new = replacements[index]
            members.append(_Member(before, new and spell(new).join(token.wrapping), new))
    position = len(members) if after is None else after + 1
    members[position:position] = [_Member(gap, spell(tag), tag) for tag in added]
    if edit.order or edit.pinned:
        members = _reordered(members, edit, gap)

    parts: list[str] = []
    passed: list[str] = []
    for member in members:
        passed.append(member.gap)
        if member.written is not None:
            parts += [(max(passed, key=_strength) or gap) if parts else "", member.written]
            passed = []
    return "".join(parts)


def _reordered(members: list[_Member], edit: Edit, gap: str) -> list[_Member]:
    """Moves as few tags as it can, so that the others stay on their line and on their side of a `|||`."""
    places = sorted_places([member.tag for member in members], edit)
    now = [index for index, member in enumerate(members) if member.tag is not None]
    wanted = [places[index] for index in now]
    # Matching from the end makes the tag that goes forward the one that moves.
    blocks = SequenceMatcher(None, wanted[::-1], now[::-1], autojunk=False).get_matching_blocks()
    staying = {now[-1 - start - step] for _, start, size in blocks for step in range(size)}
    followers: dict[int, list[_Member]] = {}
    anchor = -1
    for index in wanted:
        if index in staying:
            anchor = index
        else:
            followers.setdefault(anchor, []).append(members[index]._replace(gap=gap))
    result = []
    for index, member in enumerate(members):
        if index in now[:1] and -1 in followers:
            first, *others = followers[-1]
            result += [first._replace(gap=member.gap), *others]
            member = member._replace(gap=gap)
        stays = member.tag is None or index in staying
        result += [member if stays else member._replace(written=None), *followers.get(index, ())]
    return result


def _strength(gap: str) -> int:
    """Of the gaps around a removed tag, the one that parts the most stays. kohya's `;;;` parts the least."""
    if "\n" in gap or "\r" in gap or "|||" in gap:
        return 2
    return 0 if not gap or ";;;" in gap else 1


def usual_gap(content: str, tokens: Sequence[Token], default: str) -> str:
    return content[tokens[-2].end : tokens[-1].start] if len(tokens) > 1 else default


def separator_named(name: str) -> str:
    """The separator that a user typed or named."""
    return _SEPARATOR_NAMES.get(name.lower(), name.strip() or name)


def separator_name(separator: str) -> str:
    return next((name for name, mark in _SEPARATOR_NAMES.items() if mark == separator), separator)


def marks_of(separator: str) -> list[str]:
    """The marks that part tags under a separator. The first is the one to write."""
    marks = set(separator)
    several = len(marks) == len(separator) and (marks <= set(COMMAS) or marks <= set(SEMICOLONS))
    return list(separator) if several else [separator]


@cache
def _boundary(separator: str) -> re.Pattern[str]:
    marks = "|".join([*map(re.escape, marks_of(separator)), r"[\r\n]"])
    return re.compile({WHOLE: "(?!)", " ": r"\s"}.get(separator, marks))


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
