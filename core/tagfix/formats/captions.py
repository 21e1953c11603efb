"""Telling the sentences in a sidecar from its tags."""

import re

from tagfix.formats.splice.taglists import Token, split_tokens

_ENDINGS = (".", "!", "?", "\u3002", '."')
_OPENERS = frozenset({"a", "an", "this", "there"})
_GLUE = _OPENERS | {"the", "is", "are", "with", "and", "in", "on", "at", "of", "her", "his", "their"}
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?])\s+|(?<=\u3002)")


def is_prose(piece: str) -> bool:
    if piece.endswith("\u3002"):
        return True
    if piece.count(" ") < 2:
        return False
    words = piece.lower().split()
    if piece.endswith(_ENDINGS) and (len(words) >= 4 or piece[0].isupper()):
        return True
    # Long tags are mostly titles: "name (its series)", "series:its title" or "title: its subtitle".
    if piece.endswith(")") or ":" in piece:
        return len(words) >= 12
    if len(words) >= 4 and (words[0] in _OPENERS or "is" in words or "are" in words):
        return True
    if len(words) >= 5 and any(word in ("a", "an") or word.endswith("ing") for word in words):
        return True
    return len(words) >= 12 or (len(words) >= 6 and not _GLUE.isdisjoint(words))


def tokens_of(content: str, separator: str) -> list[Token]:
    """The tags and the sentences of a sidecar. A sentence is one token with no tag, commas and all."""
    tokens = []
    for line in re.finditer(r"[^\r\n]+", content):
        # kohya's ||| parts the positional tags from the rest.
        pieces = split_tokens(line.group().replace("|||", "\n\n\n"), separator)
        if any(is_prose(piece.tag or "") for piece in pieces):
            pieces = _join_sentences([part for piece in pieces for part in _split_after_sentence(piece)])
        offset = line.start()
        tokens += (
            [Token(start + offset, end + offset, tag) for start, end, tag, _ in pieces] if offset else pieces
        )
    return tokens


def _split_after_sentence(piece: Token) -> list[Token]:
    """In "A dog runs. dog, beach", the first tag follows the sentence without a comma."""
    start, end, tag, _ = piece
    ends = [found for found in _SENTENCE_END.finditer(tag or "") if found.end() < end - start]
    if not tag or not ends or not is_prose(head := tag[: ends[-1].start()]):
        return [piece]
    tail = tag[ends[-1].end() :].lstrip()
    return [Token(start, start + len(head), head), Token(end - len(tail), end, tail)]


def _join_sentences(pieces: list[Token]) -> list[Token]:
    texts = [piece.tag or "" for piece in pieces]
    prose = [is_prose(text) for text in texts]
    first = 0
    for index, text in enumerate(texts):
        if index and prose[index - 1] and not texts[index - 1].endswith(_ENDINGS):
            prose[index] |= not {"a", "an"}.isdisjoint(text.split()[:-1]) or text.startswith(
                ("and ", "with ")
            )
        if text.endswith(_ENDINGS):
            clauses = range(first, index + 1)
            if any(prose[i] for i in clauses):
                # The sentence runs from its capital letter, or else its first long clause, to the full stop.
                opening = next(i for i in clauses if prose[i])
                if not texts[opening][0].isupper() and opening > first and texts[opening - 1][0].isupper():
                    opening -= 1
                prose[opening : index + 1] = [True] * (index + 1 - opening)
            first = index + 1
    joined: list[Token] = []
    for piece, is_text in zip(pieces, prose, strict=True):
        if is_text and joined and joined[-1].tag is None:
            joined[-1] = joined[-1]._replace(end=piece.end)
        else:
            joined.append(piece._replace(tag=None) if is_text else piece)
    return joined
