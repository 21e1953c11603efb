"""Moved."""

from tagfix.formats.writing.removed_text import Removals, word_hash, words_of

__all__ = ["Removals", "word_hash", "words_of"]
