"""Lists of tags and queries as they are typed."""

import re
from collections.abc import Container, Iterable

# A semicolon parts tags only between words, since `;)` and `;d` are tags.
_TAG = re.compile(
    r'\s*(?:"((?:[^"]|"")+)"\s*(?=[,\uff0c\n]|$)|((?:(?!(?<=\w)[;\uff1b]\s*\w)[^,\uff0c\t\r\n])*))(?:.|\n|$)'
)
_BEFORE_LAST_TERM = re.compile(r'(?:(?:"[^"]*"|[^\s"])*\s)*-?')


def split_tags(text: str, known: Container[str] = ()) -> list[str]:
    """Commas part tags, except in a known tag that stands alone, and within double quotes."""
    if whole := [each for each in (text, text.strip()) if each in known]:
        return whole[:1]
    tags = ((quoted.replace('""', '"') or plain).strip() for quoted, plain in _TAG.findall(text))
    return list(dict.fromkeys(filter(None, tags)))


def join_tags(tags: Iterable[str]) -> str:
    """What `split_tags` reads back."""
    return ", ".join(tag if split_tags(tag) == [tag] else '"' + tag.replace('"', '""') + '"' for tag in tags)


def start_of_last_tag(text: str) -> int:
    return len(text) - len(re.split("[,\uff0c]", text)[-1].lstrip())


def start_of_last_term(query: str) -> int:
    before = _BEFORE_LAST_TERM.match(query)
    return before.end() if before else 0
