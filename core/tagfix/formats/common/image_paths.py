"""From the names in a tag file to the images on disk."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from tagfix.collection import Problem, Source
from tagfix.errors import ChoiceNeeded
from tagfix.formats.common.disk import Listing, folded, list_folder
from tagfix.formats.common.ignoring import ignored_under
from tagfix.formats.common.suffixes import is_image, without_suffix
from tagfix.formats.image_files import file_exists, may_be_in_shard
from tagfix.progress import Progress
from tagfix.wording import counted, some_of

ANNOTATION_FOLDERS = frozenset({"annotations", "annotation", "anno", "labels", "metadata", "meta"})
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|[a-z][a-z0-9]+://")
_URL = re.compile(r"[a-z][a-z0-9]+://")


class Located(NamedTuple):
    root: Path
    paths: list[str]
    """One for each name."""
    problems: list[Problem]
    unlisted: list[str]
    """The images under the root that no name means."""


def images_near(listing: Listing, progress: Progress | None = None) -> Listing:
    """The images for a folder such as `annotations` are in the folder above it."""
    if listing.image_files or listing.folder.name.lower() not in ANNOTATION_FOLDERS:
        return listing
    above = list_folder(listing.folder.parent, progress)
    return above if above.image_files else listing


def _listing_for(tag_file: Path, names: Sequence[str], progress: Progress) -> Listing:
    """The images within a folder such as `annotations` are masks, unless the tag file names them."""
    listing = list_folder(tag_file.parent, progress)
    if listing.image_files and listing.folder.name.lower() in ANNOTATION_FOLDERS:
        index = _Index(listing, folded)
        if not any(index.by_tail(_tidy(name, "")) for name in names[:: len(names) // 2000 + 1]):
            above, own = list_folder(listing.folder.parent, progress), listing.folder.name + "/"
            photos = [path for path in above.image_files if not path.startswith(own)]
            return Listing(above.folder, photos, above.other_files, above.unlistable) if photos else listing
    return images_near(listing, progress)


def unlisted_problem(tag_file: str, root: Path, images: Sequence[str]) -> Problem:
    count = counted(len(images), "image")
    return Problem(tag_file, f"does not list {count} in {root}, so these are left out: {some_of(images)}")


def is_outside(path: str) -> bool:
    return path == ".." or path.startswith("../") or _ABSOLUTE.match(path) is not None


def _tidy(name: str, base: str) -> str:
    name = name.strip().replace("\\", "/")
    if name.startswith("file://"):
        name = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(name[7:]))
    if ("./" in name or "//" in name) and not _URL.match(name):
        name = posixpath.normpath(name)
    return name.removeprefix(base)


class _Index:
    """Images by their file name, with and without its suffix."""

    def __init__(self, listing: Listing, fold: Callable[[str], str]) -> None:
        self._fold = fold
        self._by_name: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._by_path: dict[str, list[str]] = defaultdict(list)
        for path in listing.image_files:
            whole = fold(path)
            for key in (whole,) if path in listing.raw_pairs else (whole, without_suffix(whole)):
                self._by_path[key].append(path)
                self._by_name[posixpath.basename(key)].append((key, path))

    def at(self, name: str) -> list[str]:
        return self._by_path.get(self._fold(name), [])

    def below(self, name: str) -> list[str]:
        """The images that the name reaches from some subfolder."""
        key = "/" + self._fold(name)
        return [path for other, path in self._by_name.get(posixpath.basename(key), ()) if other.endswith(key)]

    def by_tail(self, name: str) -> list[str]:
        """The images at the longest tail of a path that was written somewhere else."""
        parts = (unquote(name.partition("?")[0]) if _URL.match(name) else name).split("/")[-20:]
        tails = ["/".join(parts[start:]) for start in range(len(parts))]
        return next(filter(None, map(self.at, tails)), None) or next(filter(None, map(self.below, tails)), [])


def locate(
    source: Source,
    names: Sequence[str],
    progress: Progress,
    fold: Callable[[str], str] | None = None,
    keep_root: bool = False,
) -> Located:
    """`fold` is for a tool that renames files and forgets their folders: it makes both spellings equal."""
    chosen = source.options.images
    listing = (
        list_folder(Path(chosen).resolve(), progress)
        if chosen
        else _listing_for(source.path, names, progress)
    )
    root, on_disk = listing.folder, set(listing.image_files)
    base = root.as_posix().rstrip("/") + "/"
    paths = [name if name in on_disk else _tidy(name, base) for name in names]
    lost = [row for row, path in enumerate(paths) if path not in on_disk]
    elsewhere = {row for row in lost if is_outside(paths[row]) and _is_file(root, paths[row])}
    if elsewhere and not chosen and not any(path in on_disk for path in paths):
        return _rooted_elsewhere(source, root, paths, elsewhere)
    lost = [row for row in lost if row not in elsewhere]
    unclear: list[str] = []
    if lost and on_disk:
        index = _Index(listing, fold or folded)
        matches = {row: index.at(paths[row]) for row in lost}
        none_found = len(lost) == len(paths) and not any(matches.values())
        if none_found and not chosen and (folder := _image_folder(source, root, index, paths)):
            if keep_root:
                return locate(source, [f"{folder}/{path}" for path in paths], progress, fold)
            listing = list_folder(root / folder, progress)
            root, on_disk, index = listing.folder, set(listing.image_files), _Index(listing, fold or folded)
            matches = {row: [paths[row]] if paths[row] in on_disk else index.at(paths[row]) for row in lost}
            none_found = False
        guessed = {
            row: index.by_tail(paths[row])
            for row in lost
            if not matches[row] and (none_found or fold or is_outside(paths[row]))
        }
        matches |= _without_rivals(guessed, paths, matches)
        for row, found in matches.items():
            if len(found) == 1:
                paths[row] = found[0]
            elif found:
                unclear.append(paths[row])
        lost = [row for row in lost if not matches[row]]
    listed = set(paths)
    if listing.raw_pairs:
        paths = [twin if (twin := listing.raw_pairs.get(path)) in listed and twin else path for path in paths]
        listed.update(twin for raw, twin in listing.raw_pairs.items() if raw in listed)
    if source.options.ignore:
        is_ignored = ignored_under(source, root)
        listing, lost = listing.without(is_ignored), [row for row in lost if not is_ignored(paths[row])]
    problems = _missing(
        source, root, [paths[row] for row in lost if not _unlisted_file(root, paths[row], on_disk)]
    )
    if unclear:
        message = f"{counted(len(unclear), 'name')} could mean several images; give the whole path of: "
        problems.append(Problem(source.path.name, message + some_of(unclear)))
    unlisted = [path for path in listing.images if path not in listed]
    return Located(root, paths, problems + listing.problems(listed | {source.path.name}), unlisted)


def _without_rivals(
    guessed: dict[int, list[str]], paths: list[str], matches: dict[int, list[str]]
) -> dict[int, list[str]]:
    """`x/1.png` and `y/1.png` are two images, also where only one `1.png` is left to match."""
    claims: dict[str, set[str]] = defaultdict(set)
    for row, found in guessed.items():
        for path in found:
            claims[path].add(folded(paths[row]))
    taken = {*paths, *(path for found in matches.values() for path in found)}
    return {
        row: found
        for row, found in guessed.items()
        if len(found) != 1 or (len(claims[found[0]]) == 1 and found[0] not in taken)
    }


def _image_folder(source: Source, root: Path, index: _Index, names: Sequence[str]) -> str | None:
    """The one subfolder that the names are relative to, such as `images` beside `train.csv`."""
    votes: Counter[str] = Counter()
    reached = 0
    for name in names[:: len(names) // 2000 + 1]:
        folders = {path.rsplit("/", name.count("/") + 1)[0] for path in index.below(name)}
        votes.update(folders)
        reached += bool(folders)
    is_ignored = ignored_under(source, root)
    best = sorted(folder for folder, count in votes.items() if count == reached and not is_ignored(folder))
    words = set(re.findall(r"[a-z]+", source.path.stem.lower()))
    best = [folder for folder in best if words & set(re.findall(r"[a-z]+", folder.lower()))] or best
    if len(best) > 1:
        choices = [str(root / folder) for folder in best]
        raise ChoiceNeeded(f"{source.path}: several folders hold images of these names", "images", choices)
    return best[0] if best else None


def _rooted_elsewhere(source: Source, base: Path, paths: list[str], found: set[int]) -> Located:
    """The names lead out of the tag file's folder, so the root is the folder that their images share."""
    files = [Path(os.path.normpath(base / path)) for path in paths]
    try:
        root = Path(os.path.commonpath([files[row].parent for row in found]))
    except ValueError:  # on several drives
        root = base
    missing = [path for row, path in enumerate(paths) if row not in found]
    paths = [
        file.relative_to(root).as_posix() if file.is_relative_to(root) and is_outside(path) else path
        for file, path in zip(files, paths, strict=True)
    ]
    return Located(root, paths, _missing(source, root, missing), [])


def _is_file(root: Path, path: str) -> bool:
    # Merely asking about //host/share would connect to that host.
    return not path.startswith("//") and not _URL.match(path) and file_exists(root / path)


def _unlisted_file(root: Path, path: str, on_disk: set[str]) -> bool:
    """A listing passes over hidden files, odd suffixes and what shards hold. A tag file may name them."""
    unusual = path.startswith(".") or "/." in path or (bool(on_disk) and not is_image(path))
    return (unusual or may_be_in_shard(path)) and _is_file(root, path)


def _missing(source: Source, root: Path, paths: list[str]) -> list[Problem]:
    if not paths:
        return []
    paths = list(dict.fromkeys(paths))
    message = f"{counted(len(paths), 'image')} not found in {root} (name their folder with --images): "
    return [Problem(source.path.name, message + some_of(paths))]
