"""Keywords within the image files. As in Lightroom, a RAW file has its own in a sidecar."""

import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from tagfix.collection import Collection, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import (
    Listing,
    changed_since_read,
    digest_of,
    is_file,
    read_bytes,
    read_unchanged,
)
from tagfix.formats.common.edits import Edit, FileWrite, WritePlan
from tagfix.formats.common.format import Edits, Format, decided_items, file_write, tag_files
from tagfix.formats.common.per_image import Sidecars, list_both
from tagfix.formats.common.suffixes import suffix_of
from tagfix.formats.keywords import xmp
from tagfix.formats.keywords.containers import UnsafeToWrite
from tagfix.formats.keywords.hierarchy import KeywordNames
from tagfix.formats.keywords.image_file import WRITABLE_SUFFIXES, ImageFile, NeedsCodec, UnreadableImage
from tagfix.limits import MAX_IMAGE_BYTES
from tagfix.progress import Progress
from tagfix.wording import counted, some_of

_SIDECAR_INSTEAD = "write a sidecar for it with --out FOLDER --format xmp"


def _takes_tags(image: str) -> bool:
    return suffix_of(image) in WRITABLE_SUFFIXES


def share_with_keywords(folder: Path, images: list[str], sample_size: int) -> float:
    sample = images[:: len(images) // sample_size + 1]
    count = 0
    for image in sample:
        try:
            count += bool(ImageFile.at(folder / image, None).metadata.keywords)
        except TagfixError as error:
            count += not isinstance(error, UnreadableImage | NeedsCodec)
    return count / max(1, len(sample))


def _pair(images: Listing, files: Listing, extension: str) -> dict[str, list[str]]:
    with_raw = set(images.raw_pairs.values())
    paired = xmp.pair_with_versions(images, files, extension)
    return {image: found for image, found in paired.items() if image in with_raw or not _takes_tags(image)}


def _sidecars(source: Source, progress: Progress | None = None) -> Sidecars:
    here = replace(source, options=replace(source.options, images=None))
    return xmp.XmpSidecars(*list_both(here, progress), xmp.EXTENSION, _pair)


def read(source: Source, progress: Progress) -> Collection:
    sidecars = _sidecars(source, progress)
    found = {}
    for image, files in xmp.read_sidecars(sidecars, None, progress):
        found[image] = files
        if image not in sidecars.unread and (_takes_tags(image) or xmp.leave_keywords_to_image(files)):
            path = sidecars.images.folder / image
            try:
                own = ImageFile.at(path, source.options.encoding).metadata
                if xmp.leave_keywords_to_image(files) and not _takes_tags(image):
                    files[:] = xmp.with_keywords_of(own, files)
                else:
                    files.append(own)
            except TagfixError as error:
                if _takes_tags(image) or not isinstance(error, UnreadableImage):
                    sidecars.report(image, image, path, error)
                    files.clear()
    return xmp.collection_of(source, sidecars, found)


def _with_tags(vocabulary: KeywordNames, encoding: str | None, path: Path, data: bytes, edit: Edit) -> bytes:
    file = ImageFile(path, io.BytesIO(data), encoding, vocabulary.pieces)
    revision = vocabulary.revision(file.metadata, edit)
    if revision.is_empty:
        return data
    new = file.revised(data, revision)
    xmp.check_revision(path, ImageFile(path, io.BytesIO(new), encoding).metadata, revision)
    return new


def _tags_in(vocabulary: KeywordNames, file: ImageFile) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(vocabulary.tag, file.metadata.keywords)))


def rewrite(collection: Collection, edits: Edits) -> WritePlan:
    """Each image is tried now, so that one which cannot take its tags stops no other."""
    sidecars, vocabulary = _sidecars(collection.source), KeywordNames(collection)
    encoding = collection.source.options.encoding
    beside = [item for item in collection.items if item.path in sidecars.of or not _takes_tags(item.path)]
    files = sidecars.rewrite(replace(collection, items=beside), edits, partial(xmp.edited, vocabulary, None))
    skipped = {}

    def render(path: Path, digest: str, edit: Edit) -> bytes:
        return _with_tags(vocabulary, encoding, path, read_unchanged(path, digest, MAX_IMAGE_BYTES), edit)

    for item in collection.items:
        if item.path in edits and _takes_tags(item.path):
            # Opening a collection hashes no images, so a change since then shows in the file's tags and text.
            path, edit = collection.root / item.path, edits[item.path]
            data = read_bytes(path, MAX_IMAGE_BYTES)
            file = ImageFile(path, io.BytesIO(data), encoding, vocabulary.pieces)
            tags = set(_tags_in(vocabulary, file))
            same = (
                tags <= set(item.tags)
                if item.path in sidecars.of
                else (tags, file.metadata.text) == (set(item.tags), item.text)
            )
            if not same:
                raise changed_since_read(path)
            try:
                if _with_tags(vocabulary, encoding, path, data, edit) != data:
                    digest = digest_of(data)
                    files.append(FileWrite(path, partial(render, path, digest, edit), digest))
            except UnsafeToWrite as cause:
                skipped[item.path] = f"is left as it is, since {cause}; {_SIDECAR_INSTEAD}"
    return WritePlan(files, skipped=skipped)


def _own_files(collection: Collection) -> Mapping[Path, Callable[[], bytes]]:
    paths = [collection.root / name for name in _sidecars(collection.source).images.image_files]
    return {path: partial(read_bytes, path, MAX_IMAGE_BYTES) for path in paths} | dict(tag_files(collection))


def create(collection: Collection, edits: Edits, target: Path) -> WritePlan:
    vocabulary, items = KeywordNames(collection), decided_items(collection, edits)
    names = xmp.usual_names([item.path for item in collection.items])
    files, missing, overridden, beside = [], [], [], []

    def render(path: Path, edit: Edit) -> bytes:
        return _with_tags(vocabulary, None, path, read_bytes(path, MAX_IMAGE_BYTES), edit)

    for item in items:
        path = collection.root / item.path
        if not is_file(path):
            missing.append(item.path)
            continue
        if _takes_tags(item.path):
            try:
                file = ImageFile.at(path, None, vocabulary.pieces)
            except TagfixError:
                missing.append(item.path)
                continue
            decided = edits.get(item.path, Edit())
            others = tuple(tag for tag in _tags_in(vocabulary, file) if tag not in item.tags)
            # The image may hold stale keywords, so each one gets its path.
            paths = {tag: vocabulary.keyword(tag) for tag in item.tags if tag in collection.parents}
            edit = Edit(item.tags, others, {}, item.tags, text=item.text or decided.text)
            edit = replace(edit, paths=paths | dict(decided.paths), faces=decided.faces)
            try:
                render(path, edit)
            except UnsafeToWrite:
                beside.append(item.path)
            else:
                loses_text = decided.text is None and item.text and file.metadata.text not in ("", item.text)
                if loses_text or set(others).difference(decided.remove, decided.rename):
                    overridden.append(item.path)
                files.append(FileWrite(target / item.path, partial(render, path, edit)))
                continue
        sidecar = target / names[item.path]
        files.append(FileWrite(target / item.path, partial(read_bytes, path, MAX_IMAGE_BYTES)))
        files.append(file_write(sidecar, xmp.new_sidecar(vocabulary, sidecar, item, edits.get(item.path))))
    losses = xmp.bar_losses(collection, vocabulary, items)
    if missing:
        losses.append(
            f"{counted(len(missing), 'image')} cannot be found or read to be copied: {some_of(missing)}."
        )
    if overridden:
        losses.append(
            f"The copies of {some_of(overridden)} lose the other keywords or text that were within them."
        )
    if beside:
        losses.append(f"The copies of {some_of(beside)} cannot take tags safely, so theirs are in sidecars.")
    return WritePlan(files, losses)


FORMAT = Format(
    name="embedded",
    read=read,
    rewrite=rewrite,
    create=create,
    holds=("text", "hierarchy"),
    reads_images=True,
    own_files=_own_files,
)
