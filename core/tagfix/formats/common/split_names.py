"""The splits of a data set, told from the names of its files and folders."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path

from tagfix.collection import Source
from tagfix.formats.common.disk import is_file, is_hidden
from tagfix.wording import counted, some_of

HELD_OUT = ("val", "valid", "validation", "dev", "test", "testing", "eval", "evaluation")
"""The splits that models are judged on."""
TRAINING = ("train", "training", "trainval")
SPLIT_NAMES = (*TRAINING, "default", *HELD_OUT)
"""`default` is CVAT's name for the images that are in no subset."""
ANY_SPLIT = "*"
_NAME = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(SPLIT_NAMES)})(?![^\W\d_])", re.IGNORECASE | re.ASCII)
_PLAINLY_A_SPLIT = re.compile(r"\*[-_]?(?:\d*|set|images|labels|annotations)|.*\*\d{4}", re.IGNORECASE)
"""Patterns of names, as `test_set` or `instances_val2017`, that need no training split to be understood."""
_DEEPEST_SPLIT = 3

Splits = dict[str, tuple[str, ...]]


def split_of(path: str) -> str:
    """The first split that a path names, as `val` in `instances_val2017.json`, or nothing."""
    found = _NAME.search(path)
    return found.group().lower() if found else ""


def is_held_out(split: str) -> bool:
    """A CVAT subset may have any name, such as `test set`."""
    return split_of(split) in HELD_OUT


def precedence(split: str) -> int:
    """Removing an image from a test split would change the benchmark, so the others give way."""
    return is_held_out(split) + split_of(split).startswith(("test", "eval"))


def pattern_of(path: str) -> str:
    """What the files of one data set share: `*.csv` for `train.csv`, but not for `train-fixed.csv`."""
    split = split_of(path)
    return _NAME.sub(lambda found: ANY_SPLIT if found.group().lower() == split else found.group(), path)


def rank(split: str) -> tuple[int, str]:
    return SPLIT_NAMES.index(split) if split in SPLIT_NAMES else len(SPLIT_NAMES), split


def files_of_splits(folder: Path, pattern: str) -> list[str]:
    """The files that a pattern stands for, with the training split first."""
    wild = "*".join(map(glob.escape, pattern.split(ANY_SPLIT)))
    names = (Path(name).as_posix() for name in glob.iglob(wild, root_dir=folder))  # noqa: PTH207
    found = [name for name in names if split_of(name) and pattern_of(name) == pattern]
    return sorted(
        (name for name in found if is_file(folder / name) and not is_hidden(name)),
        key=lambda name: (rank(split_of(name)), name),
    )


def is_data_set(source: Source) -> bool:
    """Whether a source is a folder with a tag file for each split. Its `tag_file` is their pattern."""
    return ANY_SPLIT in (source.options.tag_file or "") and source.path.is_dir()


def project_name(source: Source) -> str:
    """What tells a source's project from the others in its folder."""
    if is_data_set(source):
        return (source.options.tag_file or "").replace(ANY_SPLIT, "splits").replace("/", "-")
    return source.format if source.path.is_dir() else source.path.name


def grouped(members: Iterable[tuple[str, str]]) -> Splits:
    """The images of each split, from pairs of an image and its split. One alone must be held out."""
    images: dict[str, dict[str, None]] = defaultdict(dict)
    for image, split in members:
        if split:
            images[split][image] = None
    # `trainval` is the union of two splits, so it keeps only the images that neither of those lists.
    for part in [split for split in images if split != "trainval" and split.startswith(("train", "val"))]:
        for image in images[part] if "trainval" in images else ():
            images["trainval"].pop(image, None)
    splits = {split: tuple(images[split]) for split in sorted(images, key=rank) if images[split]}
    return splits if len(splits) > 1 or any(map(is_held_out, splits)) else {}


def unlabelled_splits(members: Sequence[tuple[str, str]], labelled: Container[str]) -> list[str]:
    """The images of the held-out splits in which none is labelled. Their tags are withheld, not absent."""
    known = {split for image, split in members if image in labelled}
    withheld = {split for split in {split for _, split in members} - known if is_held_out(split)}
    return sorted({image for image, split in members if split in withheld})


def withheld_note(images: Sequence[str]) -> str:
    count = counted(len(images), "image")
    return f"the labels of {count} are withheld, so their tags count as unknown: {some_of(images)}"


def surplus_listings(splits: Mapping[str, Sequence[str]]) -> set[tuple[str, str]]:
    """Where several splits list one image: the image with each of them but the one that keeps it."""
    keepers: dict[str, str] = {}
    return {
        (image, split)
        for split in sorted(splits, key=precedence, reverse=True)
        for image in splits[split]
        if keepers.setdefault(image, split) != split
    }


def split_opened_alone(source: Source) -> str:
    """The split that a source is, or lies in, or nothing.

    Any folder may have `test` or `dev` in its name. So the name must be plain, or have a training split
    beside it.
    """
    path = source.path
    is_named_by_folder = path.is_file() and path.name.startswith(("metadata.", "_"))
    own_name = path.parent.name if is_named_by_folder else path.stem if path.is_file() else path.name
    if _is_plainly_a_split(own_name):
        return split_of(own_name)
    for folder in path.parents[:_DEEPEST_SPLIT]:
        name = path.relative_to(folder).as_posix()
        spellings = (spelling for word in TRAINING for spelling in (word, word.title(), word.upper()))
        siblings = (folder / pattern_of(name).replace(ANY_SPLIT, spelling) for spelling in spellings)
        if split_of(name) and any(map(os.path.exists, siblings)):
            return split_of(name)
    return ""


def _is_plainly_a_split(name: str) -> bool:
    return split_of(name) not in ("", "dev") and bool(_PLAINLY_A_SPLIT.fullmatch(pattern_of(name)))


def split_folder(folder: str) -> str:
    """A path up to its first part that names a split."""
    found = _NAME.search(folder)
    return folder[: found.end()] + folder[found.end() :].partition("/")[0] if found else ""


def splits_by_folder(images: Sequence[str]) -> Splits:
    """Where most images lie in folders that differ only in a split's name, unlike `dog training`."""
    folders = [image.rpartition("/")[0] for image in images]
    sizes = Counter(folders)
    patterns = {folder: pattern_of(top) for folder in sizes if (top := split_folder(folder))}
    votes: Counter[str] = Counter()
    for folder, pattern in patterns.items():
        votes[pattern] += sizes[folder]
    if not votes or 2 * max(votes.values()) <= len(images):
        return {}
    best = votes.most_common(1)[0][0]
    splits = {folder: split_of(folder) for folder, pattern in patterns.items() if pattern == best}
    if len(set(splits.values())) == 1 and not _is_plainly_a_split(Path(split_folder(min(splits))).name):
        return {}
    return grouped((image, splits.get(folder, "")) for image, folder in zip(images, folders, strict=True))


def splits_in_column(images: Sequence[str], cells: Sequence[str]) -> list[tuple[str, str]]:
    """A column called `split` counts if it holds nothing but the usual names."""
    names = [cell.strip().lower() for cell in cells]
    return list(zip(images, names, strict=True)) if set(names) <= {"", *SPLIT_NAMES} else []
