"""Which known picture each listed file holds. An image is its content, or its path if it has no file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Sequence
from pathlib import Path

from tagfix.progress import Progress
from tagfix.project import looks
from tagfix.project.catalog import Images
from tagfix.project.fingerprints import NO_FILE, Fingerprint, content_digest, status_of

MOST_LOOKED_AT = 500
"""Decoding takes time, so among more new files than this only those with a known name are looked at."""

Trait = Callable[[Fingerprint], Hashable]
"""False where the file has none."""


class Matching:
    """Pairs files with images, by the surest evidence first."""

    def __init__(
        self,
        root: Path,
        paths: Sequence[str],
        known: Images,
        stored: Sequence[Fingerprint],
        decided: Container[int],
        progress: Progress,
    ) -> None:
        self._root, self._paths, self._known, self._stored = root, paths, known, stored
        self._progress = progress
        self.files = [status_of(f"{root}/{path}") for path in paths]
        """What is known of the file at each path."""
        self.ids = [-1] * len(paths)
        """The image at each path; -1 for a new one."""
        self.by_name: set[int] = set()
        """The files that only their path ties to their image."""
        self.doubted: dict[int, int] = {}
        """For a file that may or may not be an edit of the image that had its path, that image."""
        self._match_untouched()
        self._loose = {place for place, image in enumerate(self.ids) if image < 0}
        self._lost = set(range(len(stored))).difference(self.ids)
        if self._loose and self._lost:
            self._match_by_content()
            # A file with the size of an unhashed image that has just gone may be a copy of that one.
            sizes = {stored[i].size for i in self._lost if known.listed[i] and not stored[i].digest}
            copies = {place for place in self._loose if self.files[place].size in sizes}
            self._match_by_look(copies)
            self._match_by_path(decided, copies)
            # A folder that was copied under another name keeps only its files' names and sizes.
            self._lost = {image for image in self._lost if known.listed[image]}
            self._loose -= self.doubted.keys()
            self._match(lambda file: file.size, [_file_name], unhashed=True)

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
        self._match(lambda file: file.size and file[:3])
        sizes = {self._stored[image].size for image in self._lost if self._stored[image].digest}
        to_hash = [place for place in self._loose if self.files[place].size in sizes]
        for place in self._progress.track("Recognising the images", to_hash, len(to_hash)):
            self.files[place] = self.files[place]._replace(digest=content_digest(self._file(place)))
        self._match(lambda file: file.digest)
        # An image that was never hashed is known by less. A move to another drive keeps a file's time.
        self._match(lambda file: file.size and file[:2], unhashed=True)

    def _match(
        self, trait: Trait, names: Sequence[Callable[[str], str]] = (), unhashed: bool = False
    ) -> None:
        """Pair the files and images that alone share a trait. Names tell equals apart, or nothing does."""
        for name in names or (_whole_path, _file_name, _no_name):
            images, places = defaultdict(list), defaultdict(list)
            for image in self._lost:
                if not (unhashed and self._stored[image].digest):
                    images[trait(self._stored[image]), name(self._known.paths[image])].append(image)
            for place in self._loose:
                places[trait(self.files[place]), name(self._paths[place])].append(place)
            for key, (place, *equals) in places.items():
                if key[0] and not equals and len(images[key]) == 1:
                    file, old = self.files[place], self._stored[images[key][0]]
                    self.files[place] = file._replace(digest=file.digest or old.digest, look=old.look)
                    self._pair(place, images[key][0])

    def _match_by_look(self, copies: set[int]) -> None:
        """Finds a picture that was renamed and also resized, or given tags by another program."""
        gone = [i for i in self._lost if self._known.listed[i] and looks.is_look(self._stored[i].look)]
        names = {_file_name(self._known.paths[image]) for image in gone}
        places = [place for place in self._loose - copies if gone and self.files[place].size]
        if len(places) > MOST_LOOKED_AT:
            places = [place for place in places if _file_name(self._paths[place]) in names]
        for place in self._progress.track("Recognising the images", places, len(places)) if places else ():
            self.files[place] = self.files[place]._replace(look=looks.look_of(self._file(place)))
        places = [place for place in places if looks.is_look(self.files[place].look)]
        seen = [self.files[place].look for place in places]
        claims = defaultdict(list)
        for image in gone if places else ():
            near = (looks.distances(self._stored[image].look, seen) <= looks.SAME_DISTANCE).nonzero()[0]
            for index in near:
                claims[places[index]].append(image if len(near) == 1 else -1)
        for place, images in claims.items():
            if len(images) == 1 and images[0] >= 0:
                self._pair(place, images[0])

    def _match_by_path(self, decided: Container[int], copies: set[int]) -> None:
        taken = set(self._paths)
        emptied = {
            _folder(path)
            for path, listed in zip(self._known.paths, self._known.listed.tolist(), strict=True)
            if listed and path not in taken
        }
        for place in sorted(self._loose):
            path, file = self._paths[place], self.files[place]
            if (image := self._known.ids.get(path)) not in self._lost:
                continue
            old = self._stored[image]
            # An image that was away may have missed a rename of tags, which would pass to the newcomer.
            nothing_at_stake = self._known.listed[image] and not (old.look or image in decided)
            if file == NO_FILE or old == NO_FILE or nothing_at_stake:
                is_edit = True
            elif place in copies and old.digest:
                is_edit = False
            elif looks.is_look(old.look):
                self.files[place] = file = file._replace(look=file.look or looks.look_of(self._file(place)))
                is_edit = looks.is_look(file.look) and looks.is_edit(old.look, file.look)
            else:
                # Where a name has gone from the folder, the files may have been renumbered.
                is_edit = _folder(path) not in emptied and bool(self._known.listed[image])
            if is_edit:
                self.files[place] = old if file == NO_FILE else file
                self.by_name.add(place)
                self._pair(place, image)
            elif self._known.listed[image]:
                self.doubted[place] = image

    def _pair(self, place: int, image: int) -> None:
        self.ids[place] = image
        self._loose.remove(place)
        self._lost.remove(image)

    def _file(self, place: int) -> str:
        return f"{self._root}/{self._paths[place]}"


def _whole_path(path: str) -> str:
    return path


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _no_name(path: str) -> str:
    return ""
