"""Which column, or which field of a record, holds what."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NoReturn

from tagfix.errors import ChoiceNeeded, TagfixError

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
TAGS = _groups(
    _LISTS,
    _SINGLES,
    "subject subjects genre genres target targets concepts attributes",
    "species scientificname",
)
TEXT = _groups("text caption", "captions description imagedescription prompt", "alttext alt", "title")
SPLIT = _groups("split subset partition set")
FOLDER = _groups("relativepath relpath folder foldername subfolder directory dir dirname subdir subdirectory")
SCORE = _groups(
    "score confidence conf probability prob proba likelihood logit similarity relevance",
    "value answer response vote applies",
)
_ANNOTATOR = re.compile(
    r"(?:annotator|worker|rater|labell?er|coder|turker)(?:id|name|email)?"
    r"|(?:annotated|completed|labell?ed|classified|rated|tagged)by"
)
_PERSON = re.compile(r"(?:user|reviewer|judge|observer|tagger|participant|contributor|expert)(?:id|name)?")
MARKS = "0/1"
"""As a column's name in `--tags-column`: all the columns of yes and no."""
NONE = "none"
"""As a column's name in an option: no column has that role."""


def key_of(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


def promises_lists(name: str) -> bool:
    key = key_of(name)
    return key in TAGS[0] or (key.endswith("s") and not key.endswith(("ss", "species")))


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


def chosen_names(header: Sequence[str], chosen: str | None) -> list[str]:
    """An option may list several columns with commas, unless it is the name of one."""
    if not chosen or chosen in header:
        return [chosen] if chosen else []
    return list(dict.fromkeys(filter(None, map(str.strip, chosen.split(","))))) or [chosen]


def chosen_columns(path: Path, header: Sequence[str], chosen: str | None, option: str) -> list[int]:
    found = (find_column(path, header, name, (), option) for name in chosen_names(header, chosen))
    return [column for column in dict.fromkeys(found) if column is not None]


def find_key(path: Path, keys: Sequence[str], chosen: str | None, names: Names, option: str) -> str | None:
    """The same for the fields of a record."""
    column = find_column(path, keys, chosen, names, option)
    return None if column is None else keys[column]


def find_annotator(
    path: Path,
    header: Sequence[str],
    chosen: str | None,
    images: Sequence[str],
    cells_of: Callable[[int], Sequence[str]],
    is_flag: Callable[[int], bool],
) -> int | None:
    """The column that says who answered. `header` is empty for the columns that have another role.

    A name such as `user`, or a column of 0 and 1, counts only if some image has rows of different people.
    """
    if chosen:
        is_off = chosen == NONE and NONE not in header
        return None if is_off else find_column(path, header, chosen, (), "annotator_column")

    def differs_within_an_image(column: int) -> bool:
        return len(set(zip(images, cells_of(column), strict=True))) > len(set(images))

    keys = list(enumerate(map(key_of, header)))
    named = [column for column, key in keys if _ANNOTATOR.fullmatch(key) and any(cells_of(column))]
    sure = [column for column in named if not is_flag(column)]
    possible = [*named, *(column for column, key in keys if _PERSON.fullmatch(key))]
    return sure[0] if sure else next(filter(differs_within_an_image, possible), None)


def refuse_scores(path: Path, name: str, tags_column: str = "") -> NoReturn:
    otherwise = f", or read every row as it stands with --tags-column {tags_column}" if tags_column else ""
    raise TagfixError(
        f"{path}: {name!r} holds scores, so this is a model's opinion and no list of tags; "
        f"open the collection itself and give it --scores NAME=FILE{otherwise}"
    )


def which_tags(cause: str, readings: Mapping[str, Iterable[str]]) -> ChoiceNeeded:
    """`readings` has, for each choice, the tags that it would give some images."""
    samples = {name: list(islice(dict.fromkeys(filter(None, tags)), 3)) for name, tags in readings.items()}
    return ChoiceNeeded(cause, "tags_column", list(readings), samples)
