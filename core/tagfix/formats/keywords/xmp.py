"""XMP sidecars: `photo.xmp` (Lightroom) or `photo.jpg.xmp` (darktable, digiKam)."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import Listing, head_of
from tagfix.formats.common.edits import Edit, FileWrite, WritePlan
from tagfix.formats.common.format import Edits, Format, check_holds, decided_items, file_write
from tagfix.formats.common.per_image import Sidecars, list_both, names_whole_image, pair
from tagfix.formats.common.spelling import usual_spellings
from tagfix.formats.common.suffixes import RAW_SUFFIXES, short_names, suffix_of
from tagfix.formats.common.tag_file import merged
from tagfix.formats.keywords.hierarchy import KeywordNames, Metadata, Revision, is_internal, name_keywords
from tagfix.formats.keywords.image_file import ImageFile, UnreadableImage
from tagfix.formats.keywords.joined import joined_entries
from tagfix.formats.keywords.packet import Packet
from tagfix.formats.syntax.xml_text import decode_xml
from tagfix.progress import Progress
from tagfix.wording import counted, some_of

EXTENSION = ".xmp"
_VERSION = re.compile(r"(.+)_\d{2,}(\.\w+)\.xmp", re.IGNORECASE)


def has_keywords(folder: Path, paired: Sequence[Sequence[str]]) -> bool:
    sample = paired[:: len(paired) // 50 + 1]
    return any(
        re.search(r":(subject|TagsList|hierarchicalSubject)\b", head_of(folder / files[0]))
        for files in sample
    )


def pair_with_versions(images: Listing, files: Listing, extension: str) -> dict[str, list[str]]:
    """darktable keeps further versions of `a.jpg` in `a_01.jpg.xmp` and so on."""
    paired, known = pair(images, files, extension), set(images.image_files)
    taken = {file for found in paired.values() for file in found}
    for file in files.other_files:
        if (
            file not in taken
            and (found := _VERSION.fullmatch(file))
            and (image := found[1] + found[2]) in known
        ):
            paired.setdefault(images.raw_pairs.get(image, image), []).append(file)
    return paired


class XmpSidecars(Sidecars):
    def new_name(self, image: str) -> str:
        """As the collection names those of such images, or failing that of the others."""
        counts = self._naming[_is_raw(image)] or self._naming[not _is_raw(image)]
        whole = counts[True] >= counts[False] if counts else not _is_raw(image)
        return (image if whole else self._short_names.get(image, image)) + EXTENSION

    @cached_property
    def _naming(self) -> dict[bool, Counter[bool]]:
        """For RAW files and for the others, how many sidecars do and do not have the image's whole name."""
        naming: dict[bool, Counter[bool]] = {True: Counter(), False: Counter()}
        with_raw = set(self.images.raw_pairs.values())
        for image, files in self.of.items():
            naming[_is_raw(image) or image in with_raw].update(map(names_whole_image, files))
        return naming

    @cached_property
    def _short_names(self) -> dict[str, str]:
        return short_names(self.images.images)


def _is_raw(image: str) -> bool:
    return suffix_of(image) in RAW_SUFFIXES


def usual_names(images: Sequence[str]) -> dict[str, str]:
    """Lightroom reads sidecars only for RAW files, as `a.xmp`. darktable and digiKam look for `a.jpg.xmp`."""
    short = short_names(images)
    return {image: (short[image] if _is_raw(image) else image) + EXTENSION for image in images}


def _sidecars(source: Source, progress: Progress | None = None) -> Sidecars:
    return XmpSidecars(*list_both(source, progress), EXTENSION, pair_with_versions)


def _packet(encoding: str | None, path: Path, data: bytes) -> Packet:
    if not data.strip():
        raise TagfixError(f"{path}: is empty, so the image's tags are unknown; write it again, or remove it")
    if 'begin="\ufeff"'.encode() in data[:100]:  # how a packet says that it is UTF-8
        encoding = None
    return Packet(decode_xml(path, data, encoding))


def read_sidecars(
    sidecars: Sidecars, encoding: str | None, progress: Progress
) -> Iterator[tuple[str, list[Metadata]]]:
    return sidecars.read(lambda path, data: _packet(encoding, path, data).metadata, progress)


def read(source: Source, progress: Progress) -> Collection:
    sidecars = _sidecars(source, progress)
    found = {}
    for image, files in read_sidecars(sidecars, source.options.encoding, progress):
        found[image] = files
        if image not in sidecars.unread and leave_keywords_to_image(files):
            path = sidecars.images.folder / image
            try:
                files[:] = with_keywords_of(ImageFile.at(path, None).metadata, files)
            except UnreadableImage:
                pass  # the pixels' reader reports it
            except TagfixError as error:
                where = ", with --input-format embedded" if "--encoding" in str(error) else ""
                sidecars.report(image, image, path, TagfixError(f"{error}{where}"))
    return collection_of(source, sidecars, found)


def leave_keywords_to_image(sidecars: Sequence[Metadata]) -> bool:
    return not any(sidecar.has_keyword_field for sidecar in sidecars)


def with_keywords_of(image: Metadata, sidecars: Sequence[Metadata]) -> list[Metadata]:
    """The text and the faces stay the sidecars' own."""
    return [replace(image, text=sidecar.text, faces=sidecar.faces) for sidecar in sidecars] or [image]


def collection_of(source: Source, sidecars: Sidecars, found: Mapping[str, Sequence[Metadata]]) -> Collection:
    found = _separated(source, sidecars, found)
    names, parents = name_keywords(
        keyword for files in found.values() for file in files for keyword in file.keywords
    )
    items, other_paths, faces = [], {}, {}
    for image, files in found.items():
        entries = [
            Item(image, tuple(names[keyword] for keyword in file.keywords), file.text) for file in files
        ]
        if sum(file.has_keyword_field for file in files) > 1:
            listed = [[names[k] for k in file.keywords if not is_internal(k)] for file in files]
            sidecars.check_agreement(image, listed)
        items.append(merged(image, entries))
        if flat := {k[0]: k for file in files for k in file.keywords if len(k) == 1 and names[k] in parents}:
            other_paths[image] = flat
        if named := dict.fromkeys(name for file in files for name in file.faces):
            faces[image] = tuple(named)
    return replace(
        sidecars.collection(source, items),
        parents=parents,
        other_paths=other_paths,
        faces=faces,
        internal_tags=frozenset(name for keyword, name in names.items() if is_internal(keyword)),
        spellings=usual_spellings(
            part for files in found.values() for file in files for part in file.spelled
        ),
    )


def _separated(
    source: Source, sidecars: Sidecars, found: Mapping[str, Sequence[Metadata]]
) -> Mapping[str, Sequence[Metadata]]:
    separator = source.options.separator
    joined, doubtful = joined_entries((file for files in found.values() for file in files), separator)
    if doubtful:
        image = next(image for image in found if any(doubtful[0] in file.entries for file in found[image]))
        message = (
            f"{doubtful[0]!r} is read as one keyword; if it is several, give --separator comma or semicolon"
        )
        sidecars.problems.append(Problem(image, message))
    if not joined:
        return found
    return {image: [file.separated(joined, separator) for file in files] for image, files in found.items()}


def check_revision(path: Path, found: Metadata, revision: Revision) -> None:
    if revision.text is not None and found.text.split() != revision.text.split():
        raise TagfixError(f"{path}: cannot hold the new text as its title and description; change the text")
    check_holds(path, list(map("|".join, found.keywords)), list(map("|".join, revision.final)))


def edited(
    vocabulary: KeywordNames, encoding: str | None, item: Item, path: Path, old: bytes | None, edit: Edit
) -> bytes:
    """A new sidecar or keyword field gets all the image's tags, since it will hide the embedded ones."""
    if old is None:
        return new_sidecar(vocabulary, path, edit.applied_to_item(item), edit)
    packet = _packet(encoding, path, old).separated(vocabulary.pieces)
    decided = edit.applied_to(item.tags)
    gains_field = not packet.metadata.has_keyword_field and (decided != item.tags or bool(edit.paths))
    if gains_field:
        packet = packet if decided else packet.with_keyword_field()
        edit = replace(edit, add=decided, remove=(), rename={})
    revision = vocabulary.revision(packet.metadata, edit)
    if revision.is_empty and not gains_field:
        return old
    data = packet.revised(revision, packet.caption)
    check_revision(path, _packet(encoding, path, data).metadata, revision)
    return data


def new_sidecar(vocabulary: KeywordNames, path: Path, item: Item, edit: Edit | None = None) -> bytes:
    """`item` is as decided, and `edit` says where its keywords stand."""
    packet, everything = Packet.new(path, item.text), Edit(item.tags, paths=edit.paths if edit else {})
    packet = packet if item.tags else packet.with_keyword_field()
    return packet.revised(vocabulary.revision(packet.metadata, everything), packet.caption)


def rewrite(collection: Collection, edits: Edits) -> list[FileWrite]:
    edit_file = partial(edited, KeywordNames(collection), collection.source.options.encoding)
    return _sidecars(collection.source).rewrite(collection, edits, edit_file)


def create(collection: Collection, edits: Edits, target: Path) -> WritePlan:
    vocabulary, items = KeywordNames(collection), decided_items(collection, edits)
    names = usual_names([item.path for item in collection.items])
    paths = [target / names[item.path] for item in items]
    files = [
        file_write(path, new_sidecar(vocabulary, path, item, edits.get(item.path)))
        for path, item in zip(paths, items, strict=True)
    ]
    return WritePlan(files, bar_losses(collection, vocabulary, items))


def bar_losses(collection: Collection, vocabulary: KeywordNames, items: Sequence[Item]) -> list[str]:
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
