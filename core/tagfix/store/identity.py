"""Which known picture each listed file holds. An image is its content, or its path if it has no file.

Decisions pass to another path on equal content or equal pixels, or on a close look together with the same
stem or a clear renumbering. A file that changed under its own name keeps them, unless it shows something
else. What is left in doubt becomes a new image, and `doubts` asks the user about it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagfix.collection import Collection
from tagfix.keys import images_of
from tagfix.progress import Progress
from tagfix.store import looks
from tagfix.store.catalog import ImageTable
from tagfix.store.fingerprints import NO_FILE, Fingerprint, content_digest, status_of
from tagfix.store.state import State

MOST_LOOKED_AT = 500
"""Decoding takes time, so among many more new files than went, only those with a known stem are looked at."""
SHORTEST_SERIES = 3

Trait = Callable[[Fingerprint], Hashable]
"""False where the file has none."""
Pairs = list[tuple[int, int]]
"""Each a file's place and an image."""


class Known(NamedTuple):
    """What the project knows of its images, by id."""

    images: ImageTable
    fingerprints: Sequence[Fingerprint]
    decided: Container[int]
    heirs: Mapping[int, int]
    """The image that the user has called the same picture as an earlier one."""


def tag_comparison(collection: Collection, state: State) -> Callable[[int, int], bool]:
    """Says whether the item at a place has the tags that an image's file had."""

    @cache
    def known() -> tuple[set[int], np.ndarray]:
        pairs = state.catalog.in_files
        return set(pairs.tolist()), np.bincount(images_of(pairs), minlength=len(state.catalog.images.paths))

    def same_tags(place: int, image: int) -> bool:
        held, counts = known()
        keys = {state.tags.ids.get(tag, -1) << 32 | image for tag in collection.items[place].tags}
        return len(keys) == counts[image] and keys <= held

    return same_tags


class Matching:
    """Pairs files with images, by the surest evidence first."""

    def __init__(
        self,
        root: Path,
        paths: Sequence[str],
        known: Known,
        same_tags: Callable[[int, int], bool],
        progress: Progress,
    ) -> None:
        self._root, self._paths, self._progress, self.same_tags = root, paths, progress, same_tags
        self._known, self._stored, self._decided, self._heirs = known
        self.files = [status_of(f"{root}/{path}") for path in paths]
        """What is known of the file at each path."""
        self.ids = [-1] * len(paths)
        """The image at each path; -1 for a new one."""
        self.by_name: set[int] = set()
        """The files that only their path ties to their image."""
        self.doubted: dict[int, int] = {}
        """For a file that may or may not be an image on which something was decided, that image."""
        self._match_untouched()
        self._loose = {place for place, image in enumerate(self.ids) if image < 0}
        self._lost = set(range(len(self._stored))).difference(self.ids)
        if self._loose and self._lost:
            self._match_by_content()
            resembling = self._match_by_look()
            replaced = self._match_by_path(resembling)
            self._match_unhashed_copies()
            self._pass_to_heirs()
            self._doubt([*resembling, *replaced])

    def _match_untouched(self) -> None:
        # Files out of one archive can share a size and a time, and then only the inode shows a swap.
        statuses = Counter(fingerprint[:2] for fingerprint in self._stored)
        for place, (path, file) in enumerate(zip(self._paths, self.files, strict=True)):
            if (image := self._known.ids.get(path)) is None or not self._known.listed[image]:
                continue
            old = self._stored[image]
            if file[:2] == old[:2] != (0, 0) and (file.inode == old.inode or statuses[old[:2]] == 1):
                self.ids[place] = image
                self.files[place] = old if file.inode == old.inode else old._replace(inode=file.inode)

    def _match_by_content(self) -> None:
        # A new file can get a deleted one's inode, so the hash is checked wherever decisions depend on it.
        unproven = [i for i in self._lost if not (self._stored[i].digest and i in self._decided)]
        self._match(lambda file: file.size and file[:3], unproven)
        sizes = {self._stored[image].size for image in self._lost if self._stored[image].digest}
        to_hash = [place for place in self._loose if self.files[place].size in sizes]
        for place in self._progress.track("Recognising the images", to_hash, len(to_hash)):
            self.files[place] = self.files[place]._replace(digest=content_digest(self._file(place)))
        # Among equal files, the inode says more than a name that a renumbering may have passed on.
        self._match(lambda file: file.digest and (file.digest, file[:3]), self._lost)
        self._match(lambda file: file.digest, self._lost)
        # An image that was never hashed is known by less. A move to another drive keeps a file's time.
        self._match(lambda file: file.size and file[:2], self._unhashed(), agreeing=True)

    def _match_unhashed_copies(self) -> None:
        """A folder that was copied under another name keeps only its files' names, sizes and tags."""
        just_gone = [image for image in self._unhashed() if self._known.listed[image]]
        self._match(lambda file: file.size, just_gone, [_file_name], agreeing=True)

    def _match(
        self,
        trait: Trait,
        among: Iterable[int],
        names: Sequence[Callable[[str], str]] = (),
        agreeing: bool = False,
    ) -> None:
        """Pair the files and images that alone share a trait. Names tell equals apart, or nothing does."""
        for name in names or (str, _file_name, _no_name):
            for places, images in self._sharing(trait, name, among):
                if len(places) == len(images) == 1 and (not agreeing or self.same_tags(*places, *images)):
                    file, old = self.files[places[0]], self._stored[images[0]]
                    if not file.look:  # It was not its pixels that matched, so all its bytes are the same.
                        self.files[places[0]] = file.looking_like(old)._replace(
                            digest=file.digest or old.digest
                        )
                    self._pair(*places, *images)

    def _sharing(
        self, trait: Trait, name: Callable[[str], str], among: Iterable[int]
    ) -> list[tuple[list[int], list[int]]]:
        """The loose files and the lost images that have each trait and name in common."""
        places, images = defaultdict(list), defaultdict(list)
        for image in self._lost.intersection(among):
            if value := trait(self._stored[image]):
                images[value, name(self._known.paths[image])].append(image)
        for place in self._loose if images else ():
            places[trait(self.files[place]), name(self._paths[place])].append(place)
        return [(places[key], images[key]) for key in places if key in images]

    def _match_by_look(self) -> Pairs:
        """Finds pictures that were retagged, resized or converted, and returns those that only look alike."""
        seen = [image for image in self._lost if _has_look(self._stored[image])]
        stems = {_stem(self._known.paths[image]) for image in seen}
        just_gone = [image for image in seen if self._known.listed[image]]
        places = [place for place in self._loose if self.files[place].size]
        if not just_gone or len(places) > MOST_LOOKED_AT + 2 * len(just_gone):
            places = [place for place in places if _stem(self._paths[place]) in stems]
        for place in self._progress.track("Recognising the images", places, len(places)) if places else ():
            self.files[place] = self.files[place]._replace(**looks.sight_of(self._file(place))._asdict())
        self._match(lambda file: file.pixels, seen)
        for name in (str, _stem):
            for places, images in self._sharing(_has_look, name, seen):
                for pair in _unrivalled(self._close(places, images)):
                    self._pair(*pair)
        resembling = self._close(
            [place for place in self._loose if _has_look(self.files[place])],
            [image for image in just_gone if image in self._lost],
        )
        for pair in self._renumbered(_unrivalled(resembling)):
            self._pair(*pair)
        return resembling

    def _close(self, places: list[int], images: list[int]) -> Pairs:
        found = looks.close_pairs(
            [self.files[p].look for p in places], [self._stored[i].look for i in images]
        )
        return [(places[first], images[second]) for first, second in found]

    def _renumbered(self, pairs: Pairs) -> Pairs:
        """Those whose files are part of a numbered series, in the order that the lost images had."""
        if not pairs:
            return pairs
        new = sorted(self._loose, key=lambda place: _natural(self._paths[place]))
        old = sorted(
            (i for i in self._lost if self._known.listed[i]), key=lambda i: _natural(self._known.paths[i])
        )
        partners, rank, series = (
            dict(pairs),
            {image: rank for rank, image in enumerate(old)},
            defaultdict(list),
        )
        for place in new:
            series[tuple(_natural(self._paths[place])[::2])].append(place)
        renumbered: Pairs = []
        for places in series.values():
            found = [(place, partners[place]) for place in places if place in partners]
            if len(found) >= SHORTEST_SERIES:
                ranks = [rank[image] for _, image in found]
                renumbered += found if ranks == sorted(ranks) else ()
            elif min(len(places), len(old)) >= SHORTEST_SERIES:
                # Few of the images have a look, so each must keep its rank and its tags.
                in_step = {*zip(places, old, strict=False), *zip(places[::-1], old[::-1], strict=False)}
                renumbered += [pair for pair in found if pair in in_step and self.same_tags(*pair)]
        return renumbered

    def _match_by_path(self, resembling: Pairs) -> Pairs:
        """Pair the files that were edited under their names, and return those that seem to be replaced."""
        own = [(place, self._known.ids.get(self._paths[place], -1)) for place in sorted(self._loose)]
        taken, listed = set(self._paths), self._known.listed
        emptied = {
            _folder(path) for path, image in self._known.ids.items() if listed[image] and path not in taken
        }
        reshuffled, replaced = self._sizes_are_known(), []
        suspects = {place for place, image in resembling if image in self._lost and image in self._decided}
        for place, image in own:
            if image not in self._lost or (place in suspects and not _has_look(self._stored[image])):
                continue
            file, old = self.files[place], self._stored[image]
            if NO_FILE in (file, old) or (listed[image] and image not in self._decided):
                is_edit = True
            elif _has_look(old):
                is_edit = _has_look(file) and looks.is_edit(old.look, file.look)
            else:
                # Without a look, only signs that the files were renumbered speak against it.
                shifted = _folder(self._paths[place]) in emptied and not self.same_tags(place, image)
                is_edit = listed[image] and not shifted and not (reshuffled and file.size != old.size)
            if is_edit:
                self.files[place] = old if file == NO_FILE else file
                self.by_name.add(place)
                self._pair(place, image)
            elif listed[image] or not _has_look(old):
                replaced.append((place, image))
        return replaced

    def _sizes_are_known(self) -> bool:
        """Whether nearly all loose files have the sizes of unhashed images, and so are copies of those."""
        sizes = Counter(self.files[place].size for place in self._loose)
        known = Counter(self._stored[image].size for image in self._unhashed() if self._known.listed[image])
        return (sizes & known).total() > 0.9 * sizes.total()

    def _pass_to_heirs(self) -> None:
        """A picture that comes back in its earlier form has its decisions with its heir."""
        for place, image in enumerate(self.ids) if self._heirs else ():
            if (heir := self._heirs.get(image, -1)) in self._lost:
                self.ids[place] = heir
                self._lost.remove(heir)

    def _doubt(self, pairs: Pairs) -> None:
        for place, image in pairs:
            if place in self._loose and image in self._lost and image in self._decided:
                self.doubted[place] = image
                self._loose.remove(place)
                self._lost.remove(image)

    def _unhashed(self) -> list[int]:
        return [image for image in self._lost if not self._stored[image].digest]

    def _pair(self, place: int, image: int) -> None:
        self.ids[place] = image
        self._loose.remove(place)
        self._lost.remove(image)

    def _file(self, place: int) -> str:
        return f"{self._root}/{self._paths[place]}"


def _unrivalled(pairs: Pairs) -> Pairs:
    places, images = Counter(place for place, _ in pairs), Counter(image for _, image in pairs)
    return [(place, image) for place, image in pairs if places[place] == images[image] == 1]


def _has_look(file: Fingerprint) -> bool:
    return looks.is_look(file.look)


def _natural(path: str) -> list[str]:
    """Its text and its numbers in turn, which sort as people count."""
    return [part.zfill(20) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", path))]


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _stem(path: str) -> str:
    return _file_name(path).rsplit(".", 1)[0]


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _no_name(path: str) -> str:
    return ""
