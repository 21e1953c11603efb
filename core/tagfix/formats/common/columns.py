"""Which column, or which field of a record, holds what."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from tagfix.errors import ChoiceNeeded

# Names are in groups, and a name from an earlier group wins.
Names = tuple[frozenset[str], ...]


def _groups(*groups: str) -> Names:
    return tuple(frozenset(group.split()) for group in groups)


IMAGE = _groups(
    "filepath imagepath imgpath relativepath relpath sourcefile imagefilename",
    "filename imagefile imagename imgname fname",
    "image img file path photo picture images",
    "imageid imgid photoid imageurl",
    "id name url",
)
_LISTS = "tags labels keywords classes categories taglist tagstring attributeids"
_SINGLES = "tag label keyword class category tagname labelname classname"
TAGS = _groups(_LISTS, _SINGLES, "subject subjects genre genres target targets concepts attributes")
TEXT = _groups("text caption", "captions description imagedescription prompt", "alttext alt", "title")
SPLIT = _groups("split subset partition set")


def key_of(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


def promises_lists(name: str) -> bool:
    key = key_of(name)
    return key in TAGS[0] or (key.endswith("s") and not key.endswith("ss"))


def matching(header: Sequence[str], names: Names) -> list[int]:
    """The columns that have a name from the best group."""
    keys = [key_of(name) for name in header]
    for group in names:
        if found := [column for column, key in enumerate(keys) if key in group]:
            return found
    return []


def find_column(
    path: Path, header: Sequence[str], chosen: str | None, names: Names, option: str
) -> int | None:
    """The column that the user chose with `option`, or else the one with a usual name."""
    if chosen:
        exact = [column for column, name in enumerate(header) if name == chosen]
        found = exact or matching(header, (frozenset({key_of(chosen)}),))
        if not found:
            raise ChoiceNeeded(f"{path}: has no column {chosen!r}", option, [name for name in header if name])
        return found[0]
    found = matching(header, names)
    if len(found) > 1 and names is TAGS:
        raise ChoiceNeeded(f"{path}: several columns could hold the tags", option, [header[i] for i in found])
    return found[0] if found else None


def find_key(path: Path, keys: Sequence[str], chosen: str | None, names: Names, option: str) -> str | None:
    """The same for the fields of a record."""
    column = find_column(path, keys, chosen, names, option)
    return None if column is None else keys[column]
