"""The text that was taken out of a collection, and finding it again in other text."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

from tagfix.collection import Item
from tagfix.formats.common.disk import folded

# Thai, Japanese and Chinese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")

Phrases = Mapping[str, Set[tuple[str, ...]]]
"""Sequences of words, by their first word."""


def words_of(text: str) -> tuple[str, ...]:
    """Without letter case and punctuation, so that `Jane_Doe` is found in "with jane doe."."""
    return tuple(_WORD.findall(folded(text)))


def word_hash(word: str) -> int:
    """So short that many words share each, and none can be told from it."""
    return zlib.crc32(word.encode("utf-8", "surrogatepass")) & 0xFFFF


def pieces_of(entry: str) -> list[str]:
    """The names in a keyword entry, which may be a path or several keywords joined."""
    return [name for piece in re.split(r"[|/;,]", folded(entry)) if (name := " ".join(piece.split()))]


@dataclass(frozen=True, eq=False)
class Removals:
    """The tags and words that were taken off images, which their copies' metadata must not bring back."""

    everywhere: Set[str] = frozenset()
    """The tags that the collection has no more. No image may bring them along."""
    by_image: Mapping[str, Set[str]] = field(default_factory=dict)
    """The tags and the words of its caption that each image has lost."""
    hashed: Mapping[str, Set[int]] = field(default_factory=dict)
    """The `word_hash` of further such words, which the project itself no longer keeps."""

    @cached_property
    def phrases(self) -> Phrases:
        return _phrases(self.everywhere)

    @cached_property
    def names(self) -> Set[str]:
        return {folded(name) for name in self.everywhere}


class Removed:
    """What must not come along with one image. `item` has the tags and the caption that it does keep."""

    def __init__(self, removals: Removals, item: Item) -> None:
        self._removals, self._item = removals, item

    def is_in(self, text: str) -> bool:
        """What the image still says is not removed, as `dog` from an image that keeps `hot dog`."""
        found = self._found(text)
        return bool(found and found.difference(*map(self._found, (*self._item.tags, self._item.text))))

    def current_names(self, keywords: Iterable[tuple[str, ...]]) -> set[str]:
        """The image's tags, and their ancestors among these paths from its file."""
        names = {piece for tag in self._item.tags for piece in pieces_of(tag)}
        paths = [keyword for keyword in keywords if names.issuperset(pieces_of(keyword[-1]))]
        ancestors = {piece for keyword in paths for part in keyword[:-1] for piece in pieces_of(part)}
        return names | (ancestors - self._removals.names)

    @cached_property
    def _own(self) -> Phrases:
        return _phrases(self._removals.by_image.get(self._item.path, ()))

    def _found(self, text: str) -> set[tuple[str, ...]]:
        hashed = self._removals.hashed.get(self._item.path, ())
        words = words_of(text) if self._removals.phrases or self._own or hashed else ()
        return {(word,) for word in words if hashed and word_hash(word) in hashed} | {
            phrase
            for phrases in (self._removals.phrases, self._own)
            for start, word in enumerate(words)
            for phrase in phrases.get(word, ())
            if words[start : start + len(phrase)] == phrase
        }


def _phrases(texts: Iterable[str]) -> Phrases:
    phrases = defaultdict(set)
    for words in filter(None, map(words_of, texts)):
        phrases[words[0]].add(words)
    return phrases
