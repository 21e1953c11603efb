"""What kohya's training scripts, and the prompts that they share with other tools, mean within a caption."""

import re
from pathlib import Path
from typing import NamedTuple

from tagfix.formats.syntax.tag_lists import Token, split_tokens

_WILDCARD = re.compile(r"\{[^{}|\0]*\|[^{}\0]*\}")
_OWN_SEPARATORS = re.compile(r"\|\|\||;;;")
"""The end of the positional tags, and the mark between tags that are shuffled as one."""
_TWO_BARS = re.compile(r"\|\|\|([^\r\n]*?)\|\|\|")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_WEIGHT = re.compile(r"\s?:\s?[-+]?(?:\d+\.?\d*|\.\d+)\s?$")
_BRACKET = re.compile(r"\\.|[()\[\]{}]")
_WORD = re.compile(r"[^\W\d_]{2}|[\u3040-\u9fff]")
_LONGEST_GROUP = 500
_DEEPEST = 20
SYNTAX = re.compile(r"[(\[{]|\|\|\||;;;")
"""A line without these is a plain list."""

Span = tuple[int, int]


class Weighted(NamedTuple):
    """`(red scarf:1.2)`, `((smile))`, or several tags in one pair of brackets."""

    start: int
    end: int
    before: str
    after: str
    members: list[Token]


def without_wildcards(text: str) -> str:
    """`{red hat, small|blue hat}` is one tag, so its marks are blanked. Positions stay."""
    return _WILDCARD.sub(lambda found: "x" * len(found.group()), text) if "{" in text else text


def without_syntax(text: str) -> str:
    """With line ends in place of kohya's own separators, which part tags under any other."""
    return _OWN_SEPARATORS.sub("\n\n\n", without_wildcards(text))


def sections(text: str) -> list[Span] | None:
    """The fixed start, the shuffled middle and the fixed ending, if a line has two `|||`."""
    found = _TWO_BARS.search(without_wildcards(text)) if "|||" in text else None
    return found and [(0, found.start()), found.span(1), (found.end(), len(text))]


def parts_of(text: str, separator: str, brackets: str) -> list[Token | Weighted]:
    """`brackets` has the opening ones that give weight in this collection."""
    masked = without_syntax(text)
    parts: list[Token | Weighted] = []
    tokens = [token._replace(tag=text[token.start : token.end]) for token in split_tokens(masked, separator)]
    index = 0
    while index < len(tokens):
        token, end = tokens[index], _closing(masked, tokens[index].start, brackets)
        last = index
        while last + 1 < len(tokens) and tokens[last].end < end:
            last += 1
        before, after = (
            _wrapping(masked[token.start : end], brackets) if tokens[last].end == end else ("", "")
        )
        inner_start, inner_end = token.start + len(before), end - len(after)
        if not before or not _WORD.search(masked, inner_start, inner_end):
            parts.append(token)
            index += 1
            continue
        members = []
        for member in split_tokens(masked[inner_start:inner_end], separator):
            start, stop = inner_start + member.start, inner_start + member.end
            own = _wrapping(masked[start:stop], brackets)
            members.append(Token(start, stop, text[start + len(own[0]) : stop - len(own[1])], own))
        parts.append(Weighted(token.start, end, before, after, members))
        index = last + 1
    return parts


def tokens_of(text: str, part: Token | Weighted) -> list[Token]:
    """The first and the last tag of a group take its brackets with them."""
    if isinstance(part, Token):
        return [part]
    members = list(part.members)
    first = members[0]
    opening = text[part.start : first.start] + first.wrapping[0]
    members[0] = first._replace(start=part.start, wrapping=(opening, first.wrapping[1]))
    last = members[-1]
    closing = last.wrapping[1] + text[last.end : part.end]
    members[-1] = last._replace(end=part.end, wrapping=(last.wrapping[0], closing))
    return members


def _closing(text: str, start: int, brackets: str) -> int:
    """The position after the bracket that closes the one at `start`, or -1."""
    if not text[start : start + 1] or text[start] not in brackets:
        return -1
    depth, opening = 0, text[start]
    for found in _BRACKET.finditer(text, start, start + _LONGEST_GROUP):
        depth += (found.group() == opening) - (found.group() == _BRACKETS[opening])
        if not depth:
            return found.end()
    return -1


def _wrapping(text: str, brackets: str) -> tuple[str, str]:
    start, end = 0, len(text)
    for _ in range(_DEEPEST):
        if _closing(text[:end], start, brackets) != end:
            break
        weight = _WEIGHT.search(text, start + 1, end - 1)
        inner = text[start + 1 : weight.start() if weight else end - 1]
        if not inner.strip():
            break
        start += 1 + len(inner) - len(inner.lstrip())
        end = start + len(inner.strip())
    return text[:start], text[end:]


def class_tokens(folder: Path) -> str:
    """What kohya trains an image without a caption as, in a folder named like `10_sks dog`."""
    found = re.fullmatch(r"[1-9][0-9]{0,2}_(.*[^\W\d_].*)", folder.name)
    return found[1].strip() if found else ""
