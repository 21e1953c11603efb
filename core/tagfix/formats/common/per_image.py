"""What the formats share that keep a file beside each image."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import Listing, digest_of, folded, list_folder, read_bytes, read_unchanged
from tagfix.formats.common.edits import Edit, FileWrite
from tagfix.formats.common.format import Edits, file_write
from tagfix.formats.common.ignoring import ignored_by
from tagfix.formats.common.image_paths import ANNOTATION_FOLDERS, images_near
from tagfix.formats.common.masks import masks_among
from tagfix.formats.common.split_names import withheld_note
from tagfix.formats.common.suffixes import is_image, without_suffix
from tagfix.limits import MAX_SIDECAR_BYTES
from tagfix.progress import Progress
from tagfix.wording import counted, some_of

T = TypeVar("T")
_NOT_SIDECARS = (
    "readme",
    "license",
    "licence",
    "classes",
    "notes",
    "labels.txt",
    "train.txt",
    "val.txt",
    "test.txt",
)
_ROLE_FOLDERS = ANNOTATION_FOLDERS | {"images", "jpegimages", "img", "imgs", "captions", "tags"}


def list_both(source: Source, progress: Progress | None = None) -> tuple[Listing, Listing]:
    """The listing with the images and the one with their files, which differ if `--images` says so."""
    chosen, ignore = source.options.images, source.options.ignore
    files = list_folder(source.path, progress, ignore)
    images = list_folder(Path(chosen).resolve(), progress) if chosen else images_near(files, progress)
    if ignore and images is not files:
        images = images.without(ignored_by(ignore))
    if not images.image_files:
        raise TagfixError(
            f"{images.folder}: holds no images; check the path, or name their folder with --images"
        )
    return images, files


def names_whole_image(file: str) -> bool:
    """`photo.jpg.xmp`, as against `photo.xmp`."""
    return is_image(without_suffix(file))


def pair(images: Listing, files: Listing, extension: str) -> dict[str, list[str]]:
    """The files of each image that has any."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for file in files.other_files:
        if file.lower().endswith(extension.lower()):
            by_name[folded(file[: -len(extension)])].append(file)
    if not by_name:
        return {}
    spelled = {*images.image_files, *map(without_suffix, images.image_files)}
    paired: dict[str, list[str]] = defaultdict(list)
    for image in images.image_files:
        owner = images.raw_pairs.get(image, image)
        for name in (without_suffix(image), image):
            for file in by_name.get(folded(name), ()):
                stem = file[: -len(extension)]
                # Where A.jpg and a.jpg both exist, each has only the file that is spelled as it is.
                if (stem == name or stem not in spelled) and file not in paired[owner]:
                    paired[owner].append(file)
    return {image: found for image, found in paired.items() if found}


def pair_across_folders(images: Listing, files: Listing, extension: str) -> dict[str, list[str]]:
    """As `pair`, where `images/val/a.jpg` may have its file at `labels/val/a.txt`."""

    def key(name: str) -> tuple[str, ...]:
        *folders, file = folded(without_suffix(name)).split("/")
        return *(folder for folder in folders if folder not in _ROLE_FOLDERS), file

    by_key = {key(file): file for file in files.other_files if file.lower().endswith(extension.lower())}
    apart = {image: [by_key[key(image)]] for image in images.images if key(image) in by_key} if by_key else {}
    return apart | pair(images, files, extension)


@dataclass
class Sidecars:
    """The images of a folder and their files of one extension."""

    images: Listing
    files: Listing
    extension: str
    pairing: Callable[[Listing, Listing, str], dict[str, list[str]]] = pair
    skips_masks: bool = False
    problems: list[Problem] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)
    digests: dict[Path, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.of = self.pairing(self.images, self.files, self.extension)
        self.masks = masks_among(self.images.images, self.of) if self.skips_masks else []
        for mask in self.masks:
            self.of.pop(mask, None)
        self.owners: dict[str, list[str]] = defaultdict(list)
        for image, files in self.of.items():
            for file in files:
                self.owners[file].append(image)
        self.whole_names = 2 * sum(map(names_whole_image, self.owners)) > len(self.owners)

    def new_name(self, image: str) -> str:
        return (image if self.whole_names else without_suffix(image)) + self.extension

    def read(self, parse: Callable[[Path, bytes], T], progress: Progress) -> Iterator[tuple[str, list[T]]]:
        """Each image with its parsed files, or with none if one of them cannot be read."""
        masks = set(self.masks)
        images = [image for image in self.images.images if image not in masks]
        for image in progress.track("Reading tags", images, len(images)):
            parsed = []
            for file in self.of.get(image, ()):
                path = self.files.folder / file
                try:
                    data = read_bytes(path, MAX_SIDECAR_BYTES)
                    self.digests[path] = digest_of(data)
                    parsed.append(parse(path, data))
                except TagfixError as error:
                    self.report(image, file, path, error)
            yield image, [] if image in self.unread else parsed

    def report(self, image: str, file: str, path: Path, error: TagfixError) -> None:
        self.unread.add(image)
        self.problems.append(Problem(file, str(error).removeprefix(str(path)).lstrip(":, ")))

    def withhold(self, images: Sequence[str]) -> None:
        if images:
            self.unread.update(images)
            self.problems.append(Problem(images[0], withheld_note(images)))

    def check_agreement(self, image: str, tags: Sequence[Sequence[str]]) -> None:
        if len(tags) > 1 and (disputed := set().union(*tags) - set(tags[0]).intersection(*tags)):
            files = " and ".join([*self.of[image], image][: len(tags)])
            message = f"{files} disagree on {some_of(sorted(disputed))}; all tags are read"
            self.problems.append(Problem(image, message))

    def collection(self, source: Source, items: list[Item]) -> Collection:
        problems = self.problems + [
            Problem(file, f"is shared by {' and '.join(images)}, so their tags can only change together")
            for file, images in self.owners.items()
            if len(images) > 1
        ]
        orphans = [
            file
            for file in self.files.other_files
            if file.lower().endswith(self.extension.lower())
            and file not in self.owners
            and not file.rpartition("/")[2].lower().startswith(_NOT_SIDECARS)
        ]
        of_ignored: set[str] = set()
        if orphans:
            # An image may have a file that this format passes over, or be left out itself.
            images = list_folder(self.images.folder) if source.options.ignore else self.images
            paired = pair_across_folders(images, replace(self.files, other_files=orphans), self.extension)
            kept = set(self.images.image_files)
            of_ignored = {file for image in paired.keys() - kept for file in paired[image]}
            orphans = sorted(set(orphans).difference(*paired.values()))
        if orphans:
            count = counted(len(orphans), f"{self.extension} file")
            message = f"skipped {count} without an image: {some_of(orphans)}"
            problems.append(Problem(orphans[0], message))
        if self.masks:
            message = f"skipped {counted(len(self.masks), 'file')} that look like masks or thumbnails"
            problems.append(Problem(self.masks[0], f"{message}: {some_of(self.masks)}"))
        problems += self.images.problems(self.owners)
        return Collection(
            source,
            self.images.folder,
            items,
            problems,
            unread=frozenset(self.unread),
            digests=self.digests,
            companions=frozenset(self.files.folder / file for file in of_ignored),
        )

    def rewrite(
        self, collection: Collection, edits: Edits, edited: Callable[[Item, Path, bytes | None, Edit], bytes]
    ) -> list[FileWrite]:
        """`edited` gets the file's bytes, or `None` for an image that has no file yet."""
        return [
            file_write(path, new, collection.digests.get(path))
            for item, path, old, edit in self.changes(collection, edits)
            if (new := edited(item, path, old, edit)) != old
        ]

    def changes(
        self, collection: Collection, edits: Edits
    ) -> Iterator[tuple[Item, Path, bytes | None, Edit]]:
        """Each file that the edits reach, with its bytes if it exists."""
        folder = self.files.folder
        items = {item.path: item for item in collection.items}
        sharers: dict[str, list[str]] = defaultdict(list)
        for image in items:
            for file in self.of.get(image) or [self.new_name(image)]:
                sharers[file].append(image)
        for file, images in sharers.items():
            if not (changed := [image for image in images if image in edits]):
                continue
            if file not in self.owners and len(images) > 1:
                # `a.jpg` and `a.png` have no file yet, and each gets one under its whole name.
                for image in changed:
                    yield items[image], folder / (image + self.extension), None, edits[image]
                continue
            path, digest = folder / file, collection.digests.get(folder / file)
            old = read_unchanged(path, digest, MAX_SIDECAR_BYTES) if digest or file in self.owners else None
            decided = (edits.get(image, Edit()).applied_to_item(items[image]) for image in images)
            if len({(frozenset(item.tags), item.text) for item in decided}) > 1:
                raise shared_conflict(path, images)
            yield items[changed[0]], path, old, edits[changed[0]]


def shared_conflict(path: Path, images: Sequence[str]) -> TagfixError:
    return TagfixError(
        f"{path}: is shared by {' and '.join(images)}, whose tags or captions would differ; "
        "decide the same for both, rename one image, or export to a table"
    )
