"""Detects the tag separator, once, from all the lists of a collection: cells, lines or keywords."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from tagfix.errors import ChoiceNeeded
from tagfix.formats.syntax.tag_lists import COMMAS, SEMICOLONS, WHOLE, marks_of, split_tags, split_tokens

_FAMILIES = (COMMAS, SEMICOLONS, "|", "\t")
"""People who type in two scripts mix the marks of a family without noticing."""
_SEPARATOR_WORDS = {",": "commas", ";": "semicolons", "|": "bars", "\t": "tabs", " ": "spaces"}
_SEPARATOR_WORDS |= {"\n": "line ends", "\uff0c": "full-width commas", "\u3001": "ideographic commas"}
_WILDCARD = re.compile(r"\{[^{}|]*\|[^{}]*\}")
_TITLE_MARKS = "\u3001\uff64"
"""Japanese titles, which are common as tags, hold these."""


def find_separator(path: Path, lists: Sequence[str], expect_lists: bool) -> str:
    """The separator for `split_tags`, from the distinct lists. `expect_lists`: most hold several tags."""
    lists = [_WILDCARD.sub("_", each) if "{" in each else each for each in lists]
    parted = {family: _lists_parted_by(family, lists) for family in _FAMILIES}
    best, second = sorted(_FAMILIES, key=lambda family: -len(parted[family]))[:2]
    if not parted[best]:
        if any("\n" in each for each in lists):
            return "\n"
        return " " if _spaces_part_tags(path, lists, expect_lists) else WHOLE
    used = {family: _marks_in_use(family, parted[family]) for family in _FAMILIES if parted[family]}
    if len(parted[second]) * 3 <= len(parted[best]):
        return used[best]
    # The wrong mark cuts the lists into pieces that never come again.
    shares = {family: _recurring_share(lists, marks) for family, marks in used.items()}
    winner, rival = sorted(shares, key=lambda family: -shares[family])[:2]
    if shares[winner] > 2 * shares[rival] and len(parted[winner]) >= len(parted[best]):
        return used[winner]
    choices = [used[family] for family in sorted(used, key=lambda family: -len(parted[family]))]
    raise ChoiceNeeded(f"{path}: more than one mark could part the tags", "separator", choices)


def find_gap(lists: Iterable[str], separator: str) -> str:
    """What the lists most often have between two tags: the mark, with its space if it has one."""
    marks = marks_of("," if separator == WHOLE else separator)
    gaps: Counter[str] = Counter()
    for each in lists:
        found = (each[left.end : right.start] for left, right in pairwise(split_tokens(each, separator)))
        gaps.update(gap for gap in found if gap in marks or gap.strip(" ") in marks)
        if gaps.total() > 200:
            break
    return max(gaps, key=gaps.__getitem__) if gaps else ", " if marks[0] == "," else marks[0]


def separator_in_words(separator: str) -> str:
    return " or ".join(_SEPARATOR_WORDS.get(mark, repr(mark)) for mark in marks_of(separator))


def _lists_parted_by(family: str, lists: Sequence[str]) -> list[str]:
    """A mark within an emoticon, such as `;)` or `:|`, parts nothing, and neither does `;;;` or `|||`."""
    mark = f"[{re.escape(family)}]"
    boundary = re.compile(mark if family == COMMAS else rf"[^\s,:;|] ?{mark}(?![_),]|{mark}{mark})")
    anywhere = re.compile(mark)
    return [each for each in lists if anywhere.search(each) and boundary.search(each)]


def _marks_in_use(family: str, lists: Sequence[str]) -> str:
    counts = Counter({mark: sum(mark in each for each in lists) for mark in family})
    usual, *others = (mark for mark, count in counts.most_common() if count)
    for mark in set(others) & set(_TITLE_MARKS):
        if counts[mark] * 3 <= counts[usual]:
            tags = {tag for each in lists for tag in split_tags(each, usual)}
            if not any(tags.intersection(split_tags(tag, mark)) for tag in tags if mark in tag):
                others.remove(mark)
    return usual + "".join(others)


def _recurring_share(lists: Sequence[str], separator: str) -> float:
    uses = Counter(tag for each in lists for tag in set(split_tags(each, separator)))
    return sum(count for count in uses.values() if count > 1) / max(uses.total(), 1)


def _spaces_part_tags(path: Path, lists: Sequence[str], expect_lists: bool) -> bool:
    """Kaggle's `clear primary` is two tags and `hot dog` is one: only tags recur in many mixes."""
    phrases = [words for each in lists if len(words := each.split()) > 1]
    if not phrases:
        return False
    words = [word for phrase in phrases for word in phrase]
    uses = Counter(word for each in lists for word in set(each.split()))
    recurring = sum(uses[word] > 1 for word in words) / len(words)
    joined = sum(any("_" in word or word[0] == "#" for word in phrase) for phrase in phrases) / len(phrases)
    if all(re.fullmatch(r"-?[0-9]+", word) for word in words) or joined >= 0.5:
        return True
    # Names such as "Snowy Owl" share words too, but have capitals, and need more words than there are names.
    mixed = len(uses) < len(lists) or (len(lists) < 30 and not any(map(str.isupper, "".join(words))))
    if expect_lists and recurring > 0.5 and mixed:
        return True
    if expect_lists or (recurring > 0.9 and len(uses) < len(lists)):
        example = " ".join(phrases[0])[:60]
        raise ChoiceNeeded(
            f"{path}: {example!r} could be one tag or several", "separator", ["space", "comma"]
        )
    return False
