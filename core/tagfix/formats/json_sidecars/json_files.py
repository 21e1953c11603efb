"""A JSON file per image: gallery-dl's, img2dataset's, labelme's, ExifTool's, or Eagle's `metadata.json`."""

import os
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tagfix.collection import Collection, ReadOptions, Source
from tagfix.errors import TagfixError
from tagfix.formats.captions.sidecar import extensions_for
from tagfix.formats.common.columns import chosen_names
from tagfix.formats.common.disk import Listing, digest_of, read_bytes
from tagfix.formats.common.edits import FileWrite, WritePlan
from tagfix.formats.common.format import Edits, Format, check_holds, decided_items, file_write
from tagfix.formats.common.per_image import Sidecars, list_both, pair
from tagfix.formats.common.suffixes import without_suffix
from tagfix.formats.common.tag_file import merged
from tagfix.formats.json_sidecars.conventions import EXIFTOOL_FILE, Conventions, is_labelme, usual_keys
from tagfix.formats.json_sidecars.tag_fields import FLAGS
from tagfix.formats.syntax.json_text import Node, dumps, load
from tagfix.formats.syntax.text import Text, decode, spliced
from tagfix.limits import MAX_SIDECAR_BYTES
from tagfix.progress import Progress
from tagfix.wording import some_of

EXTENSION = ".json"
_EAGLE_FILE = ".info/metadata.json"
_EAGLE_WARNING = (
    "Eagle keeps its own copy of the tags. Close it before the export, and reload the library afterwards."
)


class Record(NamedTuple):
    text: Text
    fields: dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Records(Collection):
    sidecars: Sidecars
    conventions: Conventions
    example: Record | None
    """What a new file is modelled on."""
    caption_copies: dict[str, Text]
    """By image: the `a.txt` in which img2dataset repeats the caption."""


def parse(encoding: str | None, path: Path, data: bytes) -> Record:
    text = decode(path, data, encoding)
    fields = load(text)
    if isinstance(fields, list) and len(fields) == 1:  # as ExifTool writes it
        fields = fields[0]
    if not isinstance(fields, dict):
        raise TagfixError(f"{path}: holds no JSON object; correct or remove it")
    return Record(text, fields)


def caption_copy(record: Record, encoding: str | None) -> Text | None:
    path, caption = record.text.path.with_suffix(".txt"), record.fields.get("caption")
    with suppress(TagfixError):
        if isinstance(caption, str):
            text = decode(path, read_bytes(path, MAX_SIDECAR_BYTES), encoding)
            return text if text.content.strip() == caption.strip() else None
    return None


def pair_in_eagle(images: Listing, files: Listing, extension: str) -> dict[str, list[str]]:
    """Each item has a folder of its own, with the image and often a thumbnail of it."""
    if not (records := {name for name in files.other_files if name.endswith(_EAGLE_FILE)}):
        return {}
    stems, paired = set(map(without_suffix, images.images)), {}
    for image in images.images:
        record, stem = image.rpartition("/")[0] + "/metadata.json", without_suffix(image)
        is_thumbnail = stem.endswith("_thumbnail") and stem + "_thumbnail" not in stems
        if record in records and not is_thumbnail:
            paired[image] = [record]
    return paired


def _read_beside(source: Source, progress: Progress) -> Collection:
    chosen = source.options.sidecar_extension
    extension = extensions_for(chosen)[0] if chosen else EXTENSION
    return _read(source, Sidecars(*list_both(source, progress), extension, skips_masks=True), progress)


def _read_eagle(source: Source, progress: Progress) -> Collection:
    images, files = list_both(source, progress)
    paired = pair_in_eagle(images, files, _EAGLE_FILE)
    sidecars = Sidecars(replace(images, image_files=[*paired]), files, _EAGLE_FILE, lambda *_: paired)
    return _read(source, sidecars, progress)


def _read(source: Source, sidecars: Sidecars, progress: Progress) -> Collection:
    encoding = source.options.encoding
    found = dict(sidecars.read(partial(parse, encoding), progress))
    all_records = [record for records in found.values() for record in records]
    conventions = Conventions(source, [record.fields for record in all_records])
    items, copies = [], {}
    for image, records in found.items():
        if source.format == "eagle" and any(record.fields.get("isDeleted") for record in records):
            continue
        entries = [conventions.of(record.fields).item("", record.fields) for record in records]
        sidecars.check_agreement(image, [entry.tags for entry in entries])
        items.append(merged(image, entries))
        has_caption = records and conventions.of(records[0].fields).text_key == "caption"
        if has_caption and (copy := caption_copy(records[0], encoding)):
            copies[image], sidecars.digests[copy.path] = copy, digest_of(copy.encode(copy.content))
    collection = sidecars.collection(source, items)
    example = next(iter(all_records), None)
    return _Records(
        **vars(collection), sidecars=sidecars, conventions=conventions, example=example, caption_copies=copies
    )


def _rewrite(collection: Collection, edits: Edits) -> WritePlan:
    assert isinstance(collection, _Records)
    encoding = collection.source.options.encoding
    files: list[FileWrite] = []
    unordered = []
    for item, path, old, edit in collection.sidecars.changes(collection, edits):
        text, before = parse(encoding, path, old) if old else _new_record(collection, item.path, path)
        fields, node = collection.conventions.of(before), _object_in(text.content)
        new = fields.edited(text.content[node.start : node.end], edit)
        content, found = (
            spliced(text.content, [(node.start, node.end, new)]),
            fields.tags(Node.at(new, 0).value),
        )
        check_holds(path, found, decided := edit.applied_to(fields.tags(before)))
        unordered += [item.path] * (found != decided and bool(edit.order or edit.pinned))
        if content != text.content:
            files.append(file_write(path, text.encode(content), collection.digests.get(path)))
        if edit.text is not None and (copy := collection.caption_copies.get(item.path)):
            ending = copy.content[len(copy.content.rstrip()) :]
            files.append(
                file_write(copy.path, copy.encode(edit.text + ending), collection.digests[copy.path])
            )
    losses = [
        f"Flags, and tags that are grouped by category, keep their order: {some_of(unordered)}."
    ] * bool(unordered)
    warnings = [_EAGLE_WARNING] * (collection.source.format == "eagle" and bool(files))
    return WritePlan(files, losses, warnings, ignored=frozenset(["order"] * bool(unordered)))


def _object_in(content: str) -> Node:
    node = Node.at(content, 0)
    return node.children[0] if isinstance(node.value, list) else node


def _new_record(collection: _Records, image: str, path: Path) -> Record:
    """A file without tags that the program which wrote the others can open."""
    from tagfix.images import image_size

    fields: dict[str, Any] = {}
    like = collection.example.fields if collection.example else {}
    name = Path(os.path.relpath(collection.root / image, path.parent)).as_posix()
    if EXIFTOOL_FILE in like:
        fields = {EXIFTOOL_FILE: name}
    elif is_labelme(like):
        width, height = image_size(collection.root / image) or (None, None)
        flags = dict.fromkeys(like[FLAGS], False) if isinstance(like.get(FLAGS), dict) else {}
        fields = {"version": like.get("version"), FLAGS: flags, "shapes": [], "imagePath": name}
        fields |= {"imageData": None, "imageHeight": height, "imageWidth": width}
    content = dumps([fields] if EXIFTOOL_FILE in like else fields) + "\n"
    return Record(replace(decode(path, b"", collection.source.options.encoding), content=content), fields)


def _undeclare(source: Source, data: bytes, names: Set[str]) -> bytes:
    """labelme lists every class in every file."""
    with suppress(TagfixError):  # A caption's copy is no JSON.
        text, fields = parse(source.options.encoding, source.path, data)
        if isinstance(flags := fields.get(FLAGS), dict) and not names.isdisjoint(flags):
            kept = {name: value for name, value in flags.items() if value or name not in names}
            splice = _object_in(text.content).members[FLAGS].replaced(kept)
            return text.encode(spliced(text.content, [splice]))
    return data


def _create(collection: Collection, edits: Edits, target: Path) -> WritePlan:
    files = []
    for item in decided_items(collection, edits):
        record = {"tags": item.tags} | ({"caption": item.text} if item.text else {})
        files.append(file_write(target / (item.path + EXTENSION), dumps(record).encode() + b"\n"))
    return WritePlan(files)


def _other_data(collection: Collection) -> list[str]:
    return ["the other fields of the JSON files"]


def holds_tags(record: Record, options: ReadOptions) -> bool:
    keys = chosen_names([*record.fields], options.tags_column) or usual_keys(record.fields)
    return any(record.fields.get(key) is not None for key in keys)


def sample_records(images: Listing, files: Listing, options: ReadOptions) -> list[Record]:
    """A few of the JSON files beside the images."""
    names = [found[0] for found in pair(images, files, EXTENSION).values()]
    records = []
    for name in names[:: len(names) // 20 + 1]:
        with suppress(TagfixError):
            path = files.folder / name
            records.append(parse(options.encoding, path, read_bytes(path, MAX_SIDECAR_BYTES)))
    return records


FORMATS = (
    Format(
        name="json",
        read=_read_beside,
        rewrite=_rewrite,
        create=_create,
        undeclare=_undeclare,
        holds=("text",),
        other_data=_other_data,
    ),
    Format(name="eagle", read=_read_eagle, rewrite=_rewrite, other_data=_other_data),
)
