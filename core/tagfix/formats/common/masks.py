"""Masks and thumbnails, which training tools and photo organisers keep beside an image."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence

from tagfix.formats.common.suffixes import without_suffix

_ALWAYS = re.compile(r"(.+)-(?:masklabel|condlabel)\.png", re.IGNORECASE)
"""OneTrainer's names."""
_UNLESS_TAGGED = re.compile(r"(.+?)(?:[-_.]mask\.png|[-_.]thumb(?:nail)?\.\w+)", re.IGNORECASE)
_FOLDERS = frozenset({"mask", "masks", "thumbs", "thumbnails", "segmentationclass", "segmentationobject"})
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


def masks_of_images(files: Sequence[str], images: Sequence[str]) -> dict[str, list[str]]:
    """For each image of a collection, its masks among the other image files."""
    others = sorted(set(files).difference(images))
    by_name = defaultdict(list)
    for image in images if others else ():
        for name in (image, without_suffix(image)):
            by_name[name.rpartition("/")[2]].append(image)
    masks = defaultdict(list)
    for file in others:
        folder, _, name = file.rpartition("/")
        found = _ALWAYS.fullmatch(name) or _UNLESS_TAGGED.fullmatch(name)
        owners = by_name.get(found[1] if found else without_suffix(name), [])
        if not _in_mask_folder(file):
            owners = [image for image in owners if found and image.rpartition("/")[0] == folder]
        # Each split may have an image of this name, so it is the one whose path is most like the mask's.
        likeness = {
            image: len(set(image.split("/")[:-1]).intersection(folder.split("/"))) for image in owners
        }
        for image in owners:
            if likeness[image] == max(likeness.values()):
                masks[image].append(file)
    return masks


def _in_mask_folder(path: str) -> bool:
    return not _FOLDERS.isdisjoint(path.lower().split("/")[:-1])
