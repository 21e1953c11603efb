"""From the names that users type to the project's ids."""

import unicodedata
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np

from tagfix.errors import TagfixError
from tagfix.formats import plain_tag
from tagfix.keys import images_of, tag_span, union, without
from tagfix.store.arrangement import decided_captions
from tagfix.store.catalog import ImageTable
from tagfix.store.state import State


def image_id(images: ImageTable, root: Path, path: str) -> int:
    """Also finds a path typed with backslashes, in full, or in another letter case, if only one fits."""
    if path in images.ids:
        return images.ids[path]
    loose = loose_path(path).removeprefix(loose_path(str(root)) + "/")
    found = _loose_ids(images).get(loose, [])
    if len(found) != 1:
        raise TagfixError(f"the collection has no image {path!r}; name it by its path within {root}")
    return found[0]


def tag_id(state: State, name: str) -> int:
    if (tag := state.tags.ids.get(plain_tag(name))) is not None and state.in_vocabulary(tag):
        return tag
    raise unknown_tag(state, name)


def unknown_tag(state: State, name: str) -> TagfixError:
    close = get_close_matches(name, [state.tags.names[tag] for tag in state.vocabulary], 1)
    return TagfixError(
        f"the collection has no tag {name!r}" + (f"; did you mean {close[0]!r}?" if close else "")
    )


def holders(state: State, tag: int) -> np.ndarray:
    """The sorted ids of the images that have the tag."""
    given, added, removed = (k[tag_span(k, tag)] for k in (state.given.keys, state.added, state.removed))
    return images_of(union(without(given, removed), added) if len(added) or len(removed) else given)


def images_with(state: State, tag: int) -> np.ndarray:
    """A mask over the image ids."""
    mask = np.zeros(len(state.catalog.images.paths), bool)
    mask[holders(state, tag)] = True
    return mask


def images_matching(state: State, folder: str | None, text: str | None) -> np.ndarray:
    """A mask of the listed images under a folder, whose path or text holds the given text."""
    mask = state.catalog.images.listed
    if folder and (prefix := folder.replace("\\", "/").strip("/").removeprefix("./") + "/") != "./":
        mask = mask & _under(state.catalog.images, prefix)
    if text:
        mask = mask & (images_containing(state, "text", text) | images_containing(state, "file", text))
    return mask


def images_containing(state: State, field: str, words: str) -> np.ndarray:
    """A mask of the images whose `text`, or else whose path, holds the words in any letter case."""
    words = folded(words)
    mask = _containing(state.catalog.images, field, words)
    if field == "text" and (edited := decided_captions(state)):
        mask = mask.copy()
        mask[list(edited)] = [words in folded(text) for text in edited.values()]
    return mask


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


@lru_cache(maxsize=8)
def _under(images: ImageTable, prefix: str) -> np.ndarray:
    return np.array([path.startswith(prefix) for path in images.paths], bool)


@lru_cache(maxsize=8)
def _containing(images: ImageTable, field: str, words: str) -> np.ndarray:
    return np.array([words in each for each in _folded_column(images, field)], bool)


@lru_cache(maxsize=2)
def _folded_column(images: ImageTable, field: str) -> list[str]:
    return list(map(folded, images.texts if field == "text" else images.paths))


def loose_path(path: str) -> str:
    """The same for every way of typing a path."""
    return unicodedata.normalize("NFC", str(PurePosixPath(path.strip().replace("\\", "/")))).casefold()


@lru_cache(maxsize=1)
def _loose_ids(images: ImageTable) -> dict[str, list[int]]:
    ids: dict[str, list[int]] = {}
    for image, path in enumerate(images.paths):
        ids.setdefault(loose_path(path), []).append(image)
    return ids
