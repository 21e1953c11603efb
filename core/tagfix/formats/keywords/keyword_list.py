"""A keyword list as text: one keyword a line, or Lightroom's form.

There a child is indented under its parent, `{a synonym}` under its keyword, and a `[category]` only groups
other keywords. A name that would be read as something else stands in quotes, as JSON writes it.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.formats.keywords.hierarchy import Keyword, name_keywords
from tagfix.formats.syntax.text import decode
from tagfix.limits import MAX_NESTING, MAX_SIDECAR_BYTES, MAX_TAG_LENGTH

_MISREAD = re.compile(r'\[.*\]|\{.*\}|".*"|.*[\x00-\x1f\x7f-\xa0\u2028\u2029\ufeff].*', re.DOTALL)


@dataclass(frozen=True)
class KeywordList:
    """A controlled vocabulary, as Lightroom and other photo managers exchange it."""

    parents: Mapping[str, str | None]
    """Every keyword, as a tag's name."""
    synonyms: Mapping[str, Sequence[str]]
    categories: Set[str]


def read_keyword_list(path: Path, encoding: str | None) -> KeywordList:
    """Read a plain or an indented list."""
    try:
        if path.stat().st_size > MAX_SIDECAR_BYTES:
            raise TagfixError(
                f"{path}: too large for a keyword list (the limit is {MAX_SIDECAR_BYTES >> 20} MB)"
            )
        lines = decode(path, path.read_bytes(), encoding).content.splitlines()
    except OSError as error:
        raise TagfixError(f"{path}: cannot be read ({error.strerror})") from error
    indented = len({_indent(line) for line in lines if line.strip()}) > 1
    keywords: dict[Keyword, list[str]] = {}
    categories: list[Keyword] = []
    above: list[tuple[int, Keyword]] = []
    for number, line in enumerate(lines, 1):
        if not (word := line.replace("\xa0", " ").strip()):
            continue
        above = [(indent, keyword) for indent, keyword in above if indent < _indent(line)]
        if len(_unquoted(word)) > MAX_TAG_LENGTH or len(above) >= MAX_NESTING or min(word) < " ":
            raise TagfixError(
                f"{path}, line {number}: this is no keyword, since it is too long, too deep or has a tab "
                "within it; write one keyword a line"
            )
        parent, inner = above[-1][1] if above else (), word[1:-1].strip()
        if parent and inner and word[0] + word[-1] == "{}":
            keywords[parent].append(_unquoted(inner))
            continue
        is_category = indented and inner and word[0] + word[-1] == "[]"
        keyword = (*parent, _unquoted(inner if is_category else word))
        if is_category:
            categories.append(keyword)
        keywords.setdefault(keyword, [])
        above.append((_indent(line), keyword))
    if not keywords:
        raise TagfixError(f"{path}: holds no keywords; write one a line")
    names = name_keywords(keywords)[0]
    return KeywordList(
        {names[keyword]: names.get(keyword[:-1]) for keyword in keywords},
        {names[keyword]: synonyms for keyword, synonyms in keywords.items() if synonyms},
        {names[keyword] for keyword in categories},
    )


def plain_text(keywords: KeywordList) -> str:
    """The list with one keyword a line, and no categories."""
    return "".join(f"{_quoted(name)}\n" for name in _sorted(keywords.parents.keys() - keywords.categories))


def indented_text(keywords: KeywordList) -> str:
    """The list with tabs for its hierarchy, and with its synonyms and categories."""
    if not any(parent or keywords.synonyms.get(name) for name, parent in keywords.parents.items()):
        return plain_text(keywords)  # Without an indented line, a category would be read as a keyword.
    words = _words(keywords.parents)
    children: dict[str | None, list[str]] = {}
    for name in _sorted(keywords.parents.keys()):
        children.setdefault(keywords.parents[name], []).append(name)

    def lines(parent: str | None, depth: int) -> Iterator[str]:
        for name in children.get(parent, ()):
            word = _quoted(words[name])
            yield "\t" * depth + (f"[{word}]" if name in keywords.categories else word)
            for synonym in keywords.synonyms.get(name, ()):
                yield "\t" * (depth + 1) + f"{{{_quoted(synonym)}}}"
            yield from lines(name, depth + 1)

    return "".join(f"{line}\n" for line in lines(None, 0))


def _words(parents: Mapping[str, str | None]) -> dict[str, str]:
    """What stands for each tag under its parent.

    Where keywords share a name, each tag is called by its whole path, and its last part is enough. A tag
    that would not be read back so is written in full.
    """
    words = {name: name.rpartition("|")[2] if parent else name for name, parent in parents.items()}

    def keyword(name: str | None) -> Keyword:
        return () if name is None else (*keyword(parents[name]), words[name])

    while True:
        read_back = name_keywords(map(keyword, parents))[0]
        misread = {words[name] for name in parents if read_back[keyword(name)] != name}
        if not (in_full := {name: name for name, word in words.items() if word in misread and word != name}):
            return words
        words |= in_full


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable()) if _MISREAD.fullmatch(name) else name


def _unquoted(word: str) -> str:
    with suppress(ValueError):
        if word.startswith('"') and (name := json.loads(word)).strip():
            return name
    return word


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _sorted(names: Set[str]) -> list[str]:
    return sorted(names, key=lambda name: (name.casefold(), name))
