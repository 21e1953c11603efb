"""Masks and thumbnails, which training tools and photo organisers keep beside an image."""

import re
from collections.abc import Container, Sequence

from tagfix.formats.suffixes import without_suffix

_ALWAYS = re.compile(r"(.+)-(?:masklabel|condlabel)\.png", re.IGNORECASE)
"""OneTrainer's names."""
_UNLESS_TAGGED = re.compile(r"(.+?)(?:[-_.]mask\.png|[-_.]thumb(?:nail)?\.\w+)", re.IGNORECASE)
_FOLDERS = frozenset({"mask", "masks", "thumbs", "thumbnails"})
_HINT = re.compile("mask|thumb|condlabel", re.IGNORECASE)


def masks_among(images: Sequence[str], tagged: Container[str]) -> list[str]:
    """The files that are named after another image. `tagged` are those with a tag file of their own."""
    suspects = list(filter(_HINT.search, images))
    if not suspects:
        return []
    stems = set(map(without_suffix, images))
    names = {stem.rpartition("/")[2] for stem in stems if not _in_mask_folder(stem)}

    def is_mask(image: str) -> bool:
        found = _ALWAYS.fullmatch(image) or (image not in tagged and _UNLESS_TAGGED.fullmatch(image))
        if found and (found[1] in stems or without_suffix(found[1]) in stems):
            return True
        name = without_suffix(image).rpartition("/")[2]
        return image not in tagged and _in_mask_folder(image) and name in names

    return list(filter(is_mask, suspects))


def _in_mask_folder(path: str) -> bool:
    return not _FOLDERS.isdisjoint(path.lower().split("/")[:-1])
