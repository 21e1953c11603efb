"""Finds tags whose names may be spellings of one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import combinations

PLURALS = (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("s", ""), ("es", ""))
SHORTEST_SINGULAR = 3
NOT_PLURALS = re.compile(
    r"(ss|glasses|shorts|tights|pants|boxers|briefs|trunks|braces|bangs|spectacles)$"
    r"|^(arms|blues|customs|flats|goods|greens|news|woods)$"
)
"""These mean something else without their ending."""
BRITISH = (
    (r"(?<=\w{3})our", "or"),
    (r"(?<=\w[tb])re(?=s?$)", "er"),
    (r"(?<=\w{3})is(?=e|ing|ation)", "iz"),
    (r"grey", "gray"),
)
SIMILAR_LETTERS = 0.72
LONGEST_ABBREVIATION = 4
LARGEST_GROUP = 40
"""More names than this with the same consonants or initials are alike by chance."""


def spelling_variants(counts: Mapping[str, int]) -> list[tuple[str, ...]]:
    """Groups that differ by letter case, spacing or an English plural, each with its commonest first."""
    names = sorted(counts, key=lambda name: (-counts[name], name))
    return [tuple(names[place] for place in group) for group in _groups(_singulars([*map(plain, names)]))]


def plain(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    # Only between letters and digits, so that ^_^ and ^^ stay apart.
    return re.sub(r"(?<=[^\W_])[\s_-]+(?=[^\W_]|\()", "", re.sub(r"\\(?=[()])", "", folded))


def related_names(names: Sequence[str]) -> dict[tuple[int, int], str]:
    """How pairs of names are related, by their places in ascending order. The closest relation counts."""
    plains = [plain(name) for name in names]
    american = [_american(_without_accents(name)) for name in plains]

    def similar(one: int, other: int) -> bool:
        return SequenceMatcher(None, american[one], american[other]).ratio() >= SIMILAR_LETTERS

    found: dict[tuple[int, int], str] = {}
    for relation, pairs in [
        ("same spelling", _pairs(plains)),
        ("other spelling", _pairs(american)),
        ("plural", _pairs(_singulars(american))),
        ("similar spelling", _pairs([*map(_consonants, american)], similar, LARGEST_GROUP)),
        ("abbreviation", _initials(names)),
    ]:
        found = dict.fromkeys(pairs, relation) | found
    return found


def may_abbreviate(one: str, other: str) -> bool:
    """For names written without spaces, whose initials are unknown: `nyc` and `newyorkcity`."""
    if one[:1] != other[:1] or not (one + other).isalnum():
        return False
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    # A name that only adds to another, as `streetart` does, is narrower.
    if long.startswith(short) or not all(letter in letters for letter in short):
        return False
    is_initials = 2 <= len(short) <= min(LONGEST_ABBREVIATION, len(long) / 2.5)
    return is_initials or (len(short) >= 2 * LONGEST_ABBREVIATION and short[-3:] == long[-3:])


def digits(name: str) -> str:
    return "".join(filter(str.isdigit, name))


def _groups(keys: Iterable[str]) -> list[list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return [group for group in places.values() if len(group) > 1]


def _pairs(
    keys: Sequence[str], fits: Callable[[int, int], bool] | None = None, largest: int | None = None
) -> Iterator[tuple[int, int]]:
    for group in _groups(keys):
        if largest is None or len(group) <= largest:
            yield from (pair for pair in combinations(group, 2) if fits is None or fits(*pair))


def _singulars(words: Sequence[str]) -> list[str]:
    known = set(words)

    def singular(word: str) -> str:
        if word.endswith("s") and not NOT_PLURALS.search(word):
            for plural, ending in PLURALS:
                stem = word.removesuffix(plural) + ending
                if word.endswith(plural) and len(stem) >= SHORTEST_SINGULAR and stem in known:
                    return stem
        return word

    return [singular(word) for word in words]


def _without_accents(name: str) -> str:
    """Only Latin letters lose them: in other scripts a mark makes another letter."""
    if name.isascii():
        return name
    return re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", name))


def _american(name: str) -> str:
    for british, american in BRITISH:
        name = re.sub(british, american, name)
    return name


def _consonants(name: str) -> str:
    """What spellings of one word in neighbouring languages, and most typing errors, leave alike."""
    sounds = name.replace("ph", "f").replace("z", "s").replace("k", "c")
    return re.sub(r"([a-z])\1+", r"\1", sounds[:1] + re.sub("[aeiouy]", "", sounds[1:]))


def _initials(names: Sequence[str]) -> Iterator[tuple[int, int]]:
    """`bw` and `b&w` with `black and white`."""
    spelled_out, short = defaultdict(list), defaultdict(list)
    for place, name in enumerate(names):
        words = [word for word in re.findall(r"[^\W_]+", name.casefold()) if word not in ("and", "of", "the")]
        if len(words) > 1 and min(map(len, words)) > 1:
            spelled_out["".join(word[0] for word in words)].append(place)
        elif 2 <= len(letters := "".join(words)) <= LONGEST_ABBREVIATION:
            short[letters].append(place)
    for letters, places in short.items():
        if len(longs := spelled_out.get(letters, ())) <= LARGEST_GROUP:
            yield from ((min(one, other), max(one, other)) for one in places for other in longs)
