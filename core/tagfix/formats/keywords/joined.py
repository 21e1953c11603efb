"""Keywords that a program or a script joined in one entry, as against one keyword with a comma in it."""

from collections import Counter
from collections.abc import Iterable

from tagfix.formats.keywords.hierarchy import Metadata, parts_of, pieces_of, split_keyword
from tagfix.formats.syntax.tag_lists import SEMICOLONS


def joined_entries(files: Iterable[Metadata], separator: str | None) -> tuple[set[str], list[str]]:
    """The entries that hold several keywords, and those that may. The user's separator leaves no doubt."""
    joined: set[str] = set()
    alone: Counter[str] = Counter()
    among_others: Counter[str] = Counter()
    plain: set[str] = set()
    for file in files:
        pieces = {entry: pieces_of(entry, separator) for entry in file.entries}
        single = {entry for entry in pieces if len(pieces[entry]) == 1}
        own = single | parts_of(map(split_keyword, single))
        plain |= own
        for entry in pieces.keys() - single:
            repeats_other_fields = entry in file.alone and own.issuperset(pieces[entry])
            if separator or repeats_other_fields or _holds_paths(pieces[entry]):
                joined.add(entry)
            else:
                (among_others if single else alone)[entry] += 1
    doubtful = [entry for entry in alone if entry not in joined and entry not in among_others]
    if sum(alone.values()) <= sum(among_others.values()):
        return joined, []
    return (joined.union(doubtful), []) if _are_lists(doubtful, plain) else (joined, sorted(doubtful))


def _holds_paths(pieces: list[str]) -> bool:
    """`Place|Oldtown,Place|Harbour` does, and `Place|Paris, France|Louvre` does not."""
    roots = [path[0] for path in map(split_keyword, pieces) if len(path) > 1]
    return len(roots) == len(pieces) and (len(set(roots)) < len(roots) or len(roots) > 2)


def _are_lists(entries: list[str], plain: set[str]) -> bool:
    """In "Paris, France" and "Smith, Ann" each part has its place. In lists, keywords recur anywhere."""
    places: dict[str, set[int]] = {}
    for entry in entries:
        for place, piece in enumerate(pieces_of(entry, None)):
            places.setdefault(piece, set()).add(place)
    moving = any(len(found) > 1 for found in places.values())
    lengths = {len(pieces_of(entry, None)) for entry in entries}
    recurring = len(places) < sum(len(pieces_of(entry, None)) for entry in entries)
    unlike_names = len(lengths) > 1 or all(set(entry) & set(SEMICOLONS) for entry in entries)
    known = any(plain.issuperset(pieces_of(entry, None)) for entry in entries)
    return moving or known or (recurring and unlike_names)
