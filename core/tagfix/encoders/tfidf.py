"""Text in any script as words, and words as TF-IDF."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

MAX_WORDS = 10_000
MAX_WORD_LENGTH = 40
MAX_CHARACTERS = 20_000
MIN_TEXT_SHARE = 0.02
"""With text on fewer of the images, the other tags are the better second view."""
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces.
UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]+)"
)
FIRST_HAN = "\u3400"


class _Spacing(dict[int, str]):
    """For `str.translate`. A regular expression's `\\w` would cut Indic words at their vowel marks."""

    def __missing__(self, code: int) -> str:
        character, category = chr(code), unicodedata.category(chr(code))
        if category == "Cf" or 0xFE00 <= code <= 0xFE0F:  # Joiners, soft hyphens and emoji styles.
            self[code] = ""
        elif category == "So":  # An emoji is a word.
            self[code] = f" {character} "
        else:
            self[code] = character if category[0] in "LMN" else " "
        return self[code]


_SPACING = _Spacing()


def words(text: str) -> list[str]:
    """In lower case. A script without spaces gives its pairs of characters, and each Han character."""
    spaced = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold().translate(_SPACING)
    if not spaced.isascii():
        spaced = UNSPACED.sub(lambda run: f" {' '.join(_pieces(run[0]))} ", spaced)
    return [word for word in spaced.split() if len(word) <= MAX_WORD_LENGTH]


def _pieces(run: str) -> Iterable[str]:
    singles = (character for character in run if character >= FIRST_HAN or len(run) == 1)
    return chain(singles, map("".join, pairwise(run)))


def without_tag_lists(texts: Sequence[str], tags: Sequence[tuple[str, ...]]) -> list[str]:
    """Blank each text that only repeats its image's tags, since a tag is no evidence for itself.

    Words that half of the texts share, such as "a photo of", do not make a list a caption.
    """
    words_of_tag = cache(lambda tag: frozenset(words(tag)))
    document_counts: Counter[str] = Counter()
    beyond_tags: dict[int, set[str]] = {}
    tagged = 0
    for row, text in enumerate(texts):
        if text and tags[row]:
            tagged += 1
            said, listed = set(words(text)), frozenset().union(*map(words_of_tag, tags[row]))
            document_counts.update(said)
            if listed <= said:
                beyond_tags[row] = said - listed
    template = {word for word, count in document_counts.items() if count >= max(3, tagged / 2)} | {"and"}
    lists = {row for row, rest in beyond_tags.items() if rest <= template}
    if len(lists) > tagged / 2:
        # Most texts are lists, so one whose tags were edited since is a list too.
        known = template.union(*map(words_of_tag, set(chain.from_iterable(tags))))
        lists |= {row for row, text in enumerate(texts) if row not in lists and known.issuperset(words(text))}
    return ["" if row in lists else text.strip() for row, text in enumerate(texts)]


def why_useless(texts: Sequence[str]) -> str | None:
    """Why nothing can be learned from these texts, if so."""
    count = sum(map(bool, texts))
    if not count:
        return "it only repeats the tags"
    if count < max(2, MIN_TEXT_SHARE * len(texts)):
        return f"only {count} of the {len(texts)} images have any beyond their tags"
    if count == len(texts) and len(set(texts)) == 1:
        return "every image has the same"
    return None


class WordWeights(NamedTuple):
    """The words that make the columns, and the inverse document frequency of each."""

    words: np.ndarray
    idf: np.ndarray


def fit_vocabulary(texts: Sequence[str], max_words: int = MAX_WORDS) -> WordWeights:
    """The most frequent words that two texts or more have, but not every image, in alphabetical order."""
    document_counts = Counter(chain.from_iterable(set(words(text)) for text in texts if text))
    informative = [word for word, count in document_counts.items() if 2 <= count < len(texts)]
    kept = sorted(sorted(informative, key=lambda word: (-document_counts[word], word))[:max_words])
    counts = np.array([document_counts[word] for word in kept])
    idf = 1 + np.log((1 + sum(map(bool, texts))) / (1 + counts))
    return WordWeights(np.array(kept, str), idf.astype(np.float32))


def tfidf(texts: Sequence[str], vocabulary: WordWeights | None = None) -> sparse.csr_array:
    """Rows of unit length, with logarithmic counts. A text with no known word has an empty row."""
    known, idf = vocabulary or fit_vocabulary(texts)
    column_of = {word: column for column, word in enumerate(known.tolist())}
    columns: list[int] = []
    starts = [0]
    for text in texts:
        columns += [column_of[word] for word in words(text) if word in column_of]
        starts.append(len(columns))
    matrix = sparse.csr_array(
        (np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(starts, np.int32)),
        shape=(len(texts), len(known)),
    )
    matrix.sum_duplicates()
    matrix.data = (1 + np.log(matrix.data)) * idf[matrix.indices]
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix
