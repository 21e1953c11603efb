"""The limits, which hold for what is written as for what is read."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from tagfix.collection import Item
from tagfix.errors import TagfixError
from tagfix.limits import MAX_TAG_LENGTH, MAX_TAGS, MAX_TAGS_PER_IMAGE

HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def tags_in(items: Iterable[Item]) -> set[str]:
    return set(chain.from_iterable(item.tags + item.absent for item in items))


def check_limits(path: Path, items: Sequence[Item], tags: set[str], remedy: str) -> None:
    """`tags` are all that the items have."""
    if len(tags) > MAX_TAGS:
        raise TagfixError(f"{path}: has more than the limit of {MAX_TAGS:,} different tags; {remedy}")
    for tag in tags:
        if len(tag) > MAX_TAG_LENGTH:
            cause = f"the tag {tag[:30]!r}... is longer than the limit of {MAX_TAG_LENGTH:,} characters"
            raise TagfixError(f"{path}: {cause}; {remedy}")
        if HALF_CHARACTER.search(tag):
            raise TagfixError(f"{path}: the tag {tag!a} is not valid Unicode; correct it")
    for item in items:
        if "\0" in item.path:
            raise TagfixError(f"{path}: the name {item.path!a} holds a NUL character; correct it")
        if len(item.tags) > MAX_TAGS_PER_IMAGE:
            cause = f"{item.path!r} has more than the limit of {MAX_TAGS_PER_IMAGE:,} tags"
            raise TagfixError(f"{path}: {cause}; {remedy}")


def within_size(path: Path, data: bytes, limit: int) -> bytes:
    if len(data) > limit:
        raise TagfixError(
            f"{path}: would be larger than the limit of {limit // 1024**2:,} MB, "
            "and tagfix could not read it again; export a part, or to another --format"
        )
    return data
