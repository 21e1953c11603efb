"""Words for the labels of steps."""

from collections.abc import Sequence

MOST_NAMED = 5


def named(tags: Sequence[str]) -> str:
    return ", ".join(tags) if len(tags) <= MOST_NAMED else f"{len(tags):,} tags"
