"""XMP sidecars: `photo.xmp` (Lightroom) or `photo.jpg.xmp` (darktable, digiKam)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tagfix.collection import Collection, Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.base import Edits, Format, check_holds, decided_items, ready
from tagfix.formats.beside import Sidecars, list_both
from tagfix.formats.disk import counted, head_of, some_of
from tagfix.formats.edits import Edit, FileWrite, WritePlan
from tagfix.formats.keywords.hierarchy import Metadata, Revision, Vocabulary, is_internal, name_keywords
from tagfix.formats.keywords.image_file import ImageFile, UnreadableImage
from tagfix.formats.splice.packet import Packet
from tagfix.formats.splice.xml_text import decode_xml
from tagfix.formats.suffixes import short_names
from tagfix.formats.tagfile import merged
from tagfix.progress import Progress

EXTENSION = ".xmp"


def has_keywords(folder: Path, paired: Sequence[Sequence[str]]) -> bool:
    sample = paired[:: len(paired) // 50 + 1]
    return any(
        re.search(r":(subject|TagsList|hierarchicalSubject)\b", head_of(folder / files[0]))
        for files in sample
    )


def _packet(encoding: str | None, path: Path, data: bytes) -> Packet:
    if 'begin="\ufeff"'.encode() in data[:100]:  # how a packet says that it is UTF-8
        encoding = None
    return Packet(decode_xml(path, data, encoding)) if data.strip() else Packet.new(path)


def read_sidecars(
    sidecars: Sidecars, encoding: str | None, progress: Progress
) -> Iterator[tuple[str, list[Metadata]]]:
    return sidecars.read(lambda path, data: _packet(encoding, path, data).metadata, progress)


def read(source: Source, progress: Progress) -> Collection:
    sidecars = Sidecars(*list_both(source, progress), EXTENSION)
    found = {}
    for image, files in read_sidecars(sidecars, source.options.encoding, progress):
        found[image] = files
        # Like darktable and digiKam, take the image's own keywords until it has a sidecar.
        if image not in sidecars.of:
            path = sidecars.images.folder / image
            try:
                files.append(ImageFile.at(path, None).metadata)
            except UnreadableImage:
                pass  # the pixels' reader reports it
            except TagfixError as error:
                sidecars.report(image, image, path, TagfixError(f"{error}, with --input-format embedded"))
    return collection_of(source, sidecars, found)


def collection_of(source: Source, sidecars: Sidecars, found: Mapping[str, Sequence[Metadata]]) -> Collection:
    names, parents = name_keywords(
        keyword for files in found.values() for file in files for keyword in file.keywords
    )
    items = []
    for image, files in found.items():
        entries = [
            Item(image, tuple(names[keyword] for keyword in file.keywords), file.text) for file in files
        ]
        sidecars.check_agreement(
            image,
            [[names[keyword] for keyword in file.keywords if not is_internal(keyword)] for file in files],
        )
        items.append(merged(image, entries))
    internal = frozenset(name for keyword, name in names.items() if is_internal(keyword))
    return replace(sidecars.collection(source, items), parents=parents, internal_tags=internal)


def check_revision(path: Path, found: Metadata, revision: Revision) -> None:
    check_holds(path, list(map("|".join, found.keywords)), list(map("|".join, revision.final)))


def edited(
    vocabulary: Vocabulary, encoding: str | None, item: Item, path: Path, old: bytes | None, edit: Edit
) -> bytes:
    """A new sidecar gets all the image's tags, since it will hide the embedded ones."""
    if old is None:
        return new_sidecar(vocabulary, path, item._replace(tags=edit.applied_to(item.tags)))
    packet = _packet(encoding, path, old)
    revision = vocabulary.revision(packet.metadata, edit)
    if revision.final == packet.metadata.keywords:
        return old
    data = packet.revised(revision)
    check_revision(path, _packet(encoding, path, data).metadata, revision)
    return data


def new_sidecar(vocabulary: Vocabulary, path: Path, item: Item) -> bytes:
    packet = Packet.new(path, item.text)
    return packet.revised(vocabulary.revision(packet.metadata, Edit(add=item.tags)))


def rewrite(collection: Collection, edits: Edits) -> list[FileWrite]:
    sidecars = Sidecars(*list_both(collection.source), EXTENSION)
    edit_file = partial(edited, Vocabulary(collection), collection.source.options.encoding)
    return sidecars.rewrite(collection, edits, edit_file)


def create(collection: Collection, edits: Edits, target: Path) -> WritePlan:
    vocabulary, items = Vocabulary(collection), decided_items(collection, edits)
    names = short_names([item.path for item in collection.items])
    paths = [target / (names[item.path] + EXTENSION) for item in items]
    files = [
        ready(path, new_sidecar(vocabulary, path, item)) for path, item in zip(paths, items, strict=True)
    ]
    return WritePlan(files, bar_losses(collection, vocabulary, items))


def bar_losses(collection: Collection, vocabulary: Vocabulary, items: Sequence[Item]) -> list[str]:
    flat = {tag for item in items for tag in item.tags} - set(collection.parents) - collection.internal_tags
    if paths := sorted(tag for tag in flat if len(vocabulary.keyword(tag)) > 1):
        return [
            f"A bar makes a path in a keyword hierarchy of {counted(len(paths), 'tag')}: {some_of(paths)}."
        ]
    return []


FORMAT = Format(
    name="xmp",
    read=read,
    rewrite=rewrite,
    create=create,
    holds=("text", "hierarchy"),
    reads_images=True,
    other_data=lambda collection: ["ratings, edits and all other metadata"],
)
