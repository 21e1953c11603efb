"""The image files of a copy, and the masks and other captions that come along with them."""

import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tagfix.collection import Collection, Item
from tagfix.errors import TagfixError
from tagfix.formats.captions import sidecar
from tagfix.formats.common.disk import list_folder, read_bytes
from tagfix.formats.common.edits import FileWrite, WritePlan
from tagfix.formats.common.masks import masks_of_images
from tagfix.formats.common.suffixes import is_image, suffix_of, without_suffix
from tagfix.formats.image_files import file_content
from tagfix.formats.keywords import xmp
from tagfix.formats.keywords.containers import cleaned
from tagfix.formats.keywords.image_file import WRITABLE_SUFFIXES, ImageFile
from tagfix.formats.syntax.text import decode
from tagfix.formats.writing.private_metadata import Cleaner
from tagfix.formats.writing.removed_text import Removals, Removed
from tagfix.limits import MAX_IMAGE_BYTES, MAX_SIDECAR_BYTES
from tagfix.wording import counted, some_of

Places = list[tuple[str, Path]]
"""Images, each with a place where the new tag files expect it."""


class Copies:
    """Adds the images to a plan that has their tags. `items` are the images as decided, by path."""

    def __init__(
        self, collection: Collection, items: Mapping[str, Item], removals: Removals, places: Places
    ) -> None:
        self._collection, self._items, self._removals, self._places = collection, items, removals, places
        self._listing = list_folder(collection.root)
        self._raws: dict[str, list[str]] = defaultdict(list)
        for raw, picture in self._listing.raw_pairs.items():
            self._raws[picture].append(raw)
        self._owners = {target: image for image, _, target in self._image_files()}

    def with_images(self, plan: WritePlan) -> WritePlan:
        planned = {file.path for file in plan.files}
        files = [
            FileWrite(target, partial(file_content, source))
            for _, source, target in self._image_files()
            if target != source and target not in planned
        ]
        return replace(plan, files=[*plan.files, *files])

    def with_companions(self, plan: WritePlan, folder: Path, fits: Callable[[Path], bool]) -> WritePlan:
        """`fits` says whether the format's own tool could do with such a further file."""
        files, planned = list(plan.files), {file.path for file in plan.files}
        private: dict[str, None] = {}
        others: dict[str, None] = {}
        copied = set()
        for image, name, target in self._companions():
            source = self._collection.root / name
            if (source, target) in copied or source == target:
                continue
            is_caption = suffix_of(name) in sidecar.EXTENSIONS
            has_place = target.is_relative_to(folder) and target not in planned and fits(target)
            if not (has_place and (is_caption or is_image(name))):
                others[name] = None
            elif is_caption and self._holds_removed_text(image, source):
                private[name] = None
            else:
                files.append(FileWrite(target, partial(read_bytes, source, MAX_IMAGE_BYTES)))
                planned.add(target)
                copied.add((source, target))
                self._owners[target] = image
        losses = [
            f"{counted(len(names), noun)} {what}: {some_of([*names])}."
            for names, noun, what in (
                (private, "other caption", "with text that was removed"),
                (others, "other file", "beside the images"),
            )
            if names
        ]
        return replace(plan, files=files, losses=[*plan.losses, *losses])

    def cleaned(self, plan: WritePlan) -> WritePlan:
        """Files that tagfix cannot rewrite are looked through now, so that the refusal comes first."""
        by_name = {path.with_suffix(""): image for path, image in self._owners.items()} | self._owners
        files, refused = [], []
        for file in plan.files:
            if is_image(file.path.name) or suffix_of(file.path.name) == xmp.EXTENSION:
                image = by_name.get(file.path) or by_name.get(file.path.with_suffix(""), "")
                file = replace(file, render=partial(self._cleaned, file, image))
                if is_image(file.path.name) and suffix_of(file.path.name) not in WRITABLE_SUFFIXES:
                    try:
                        file.render()
                    except _Uncleanable:
                        refused.append(file.path.name)
            files.append(file)
        if refused:
            raise _Uncleanable(refused)
        unread = sorted(self._collection.unread.intersection(self._owners.values()))
        losses = [f"The keywords within {some_of(unread)}, whose tags could not be read."] * bool(unread)
        return replace(plan, files=files, losses=[*plan.losses, *losses])

    def cleaned_image(self, image: str, content: bytes) -> bytes:
        """For an image that stays inside a shard."""
        return self._cleaned(FileWrite(self._collection.root / image, lambda: content), image)

    def _image_files(self) -> Iterator[tuple[str, Path, Path]]:
        """Each image with its file and that file's place, and likewise its RAW file."""
        for image, place in self._places:
            for name in (image, *self._raws.get(image, ())):
                yield image, self._collection.root / name, place.with_name(name.rpartition("/")[2])

    def _companions(self) -> Iterator[tuple[str, str, Path]]:
        """Each image with a file that is named after it, and that file's place."""
        root, images = self._collection.root, [item.path for item in self._collection.items]
        by_stem = defaultdict(list)
        for name in self._listing.other_files:
            if root / name not in self._collection.digests:
                by_stem[without_suffix(name)].append(name)
        masks = masks_of_images(self._listing.images, images)
        for image, place in self._places:
            for name in (
                *by_stem.get(image, ()),
                *by_stem.get(without_suffix(image), ()),
                *masks.get(image, ()),
            ):
                way = os.path.relpath(root / name, (root / image).parent)
                yield image, name, Path(os.path.normpath(place.parent / way))

    def _removed(self, image: str) -> Removed:
        return Removed(self._removals, self._items.get(image, Item(image, ())))

    def _holds_removed_text(self, image: str, caption: Path) -> bool:
        """One that cannot be read may."""
        with suppress(TagfixError):
            data = read_bytes(caption, MAX_SIDECAR_BYTES)
            return self._removed(image).is_in(
                decode(caption, data, self._collection.source.options.encoding).content
            )
        return True

    def _cleaned(self, file: FileWrite, image: str) -> bytes:
        data, removed = file.render(), self._removed(image)
        if not is_image(file.path.name):
            return Cleaner(removed, None).xmp(data)
        encoding, keywords = self._collection.source.options.encoding, []
        with suppress(TagfixError):
            keywords = ImageFile(file.path, io.BytesIO(data), encoding).metadata.keywords
        cleaner = Cleaner(removed, removed.current_names(keywords), encoding)
        if suffix_of(file.path.name) in WRITABLE_SUFFIXES:
            data = cleaned(data, cleaner)
        if cleaner.finds_private(data):
            raise _Uncleanable([file.path.name])
        return data


class _Uncleanable(TagfixError):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(
            f"{some_of(names)}: tagfix cannot take the GPS position, stale keywords or removed text out of "
            "this kind of file; leave it out, or copy all images byte for byte with --keep-metadata"
        )
