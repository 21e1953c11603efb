"""What was decided about the vocabulary as a whole: the keyword list, and tags that are no synonyms."""

from collections.abc import Sequence

from tagfix.store.decisions import Decision, reads

KEYWORD_LIST = "keyword list"
"""Its value says whether its tags `replace` the list, are an `add`ition to it, or `leave` it."""
LISTED_SYNONYMS = "listed synonyms"
"""The value holds, for each of its tags, the other names that a keyword list gives. The last one counts."""
DIFFERENT_TAGS = "different tags"
"""Its two tags are no synonyms."""


@reads(KEYWORD_LIST)
def listed_tags(decisions: Sequence[Decision]) -> frozenset[int]:
    """Empty where there is no keyword list."""
    listed: set[int] = set()
    for decision in decisions:
        tags = set(decision.tags.tolist())
        listed = {"replace": tags, "add": listed | tags, "leave": listed - tags}[decision.value]
    return frozenset(listed - {-1})


@reads(LISTED_SYNONYMS)
def listed_synonyms(decisions: Sequence[Decision]) -> dict[int, list[str]]:
    synonyms: dict[int, list[str]] = {}
    for last in decisions[-1:]:
        for tag, names in zip(last.tags.tolist(), last.value, strict=True):
            synonyms.setdefault(tag, []).extend(names)
    synonyms.pop(-1, None)
    return synonyms


@reads(DIFFERENT_TAGS)
def different_tags(decisions: Sequence[Decision]) -> frozenset[frozenset[int]]:
    return frozenset(frozenset(decision.tags.tolist()) for decision in decisions)
