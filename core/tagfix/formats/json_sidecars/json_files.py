"""A JSON file per image: gallery-dl's `a.jpg.json`, img2dataset's `a.json`, or Eagle's `metadata.json`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tagfix.collection import Collection, Item, ReadOptions, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.captions.sidecar import extensions_for
from tagfix.formats.common.disk import Listing, digest_of, read_bytes
from tagfix.formats.common.edits import FileWrite, WritePlan
from tagfix.formats.common.format import Edits, Format, check_holds, decided_items, file_write
from tagfix.formats.common.per_image import Sidecars, list_both, pair
from tagfix.formats.common.suffixes import without_suffix
from tagfix.formats.common.tag_file import merged
from tagfix.formats.json_sidecars.tag_fields import TagFields
from tagfix.formats.syntax.cells import cell_style
from tagfix.formats.syntax.json_text import dumps, load
from tagfix.formats.syntax.text import Text, decode
from tagfix.limits import MAX_SIDECAR_BYTES
from tagfix.progress import Progress
from tagfix.wording import some_of

EXTENSION = ".json"
TAG_KEYS = ("tags", "tag_string", "keywords", "labels", "hashtags")
_TEXT_KEYS = ("caption", "text", "description", "annotation")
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
    fields: TagFields
    caption_copies: dict[str, Text]
    """By image: the `a.txt` in which img2dataset repeats the caption."""


def parse(encoding: str | None, path: Path, data: bytes) -> Record:
    text = decode(path, data, encoding)
    if not isinstance(fields := load(text), dict):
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
    records, stems = set(files.other_files), set(map(without_suffix, images.images))
    paired = {}
    for image in images.images:
        record, stem = image.rpartition("/")[0] + "/metadata.json", without_suffix(image)
        is_thumbnail = stem.endswith("_thumbnail") and stem + "_thumbnail" not in stems
        if record.endswith(_EAGLE_FILE) and record in records and not is_thumbnail:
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
    fields = _fields(source, [record.fields for records in found.values() for record in records])
    items, copies = [], {}
    for image, records in found.items():
        if source.format == "eagle" and any(record.fields.get("isDeleted") for record in records):
            continue
        entries = [Item("", fields.tags(record.fields), fields.text(record.fields)) for record in records]
        sidecars.check_agreement(image, [entry.tags for entry in entries])
        items.append(merged(image, entries))
        if records and fields.text_key == "caption" and (copy := caption_copy(records[0], encoding)):
            copies[image], sidecars.digests[copy.path] = copy, digest_of(copy.encode(copy.content))
    collection = sidecars.collection(source, items)
    return _Records(**vars(collection), sidecars=sidecars, fields=fields, caption_copies=copies)


def _fields(source: Source, records: Sequence[dict[str, Any]]) -> TagFields:
    options, keys = source.options, Counter(key for record in records for key in record)
    for option, chosen in (("tags_column", options.tags_column), ("text_column", options.text_column)):
        if chosen and keys and chosen not in keys:
            raise ChoiceNeeded(f"{source.path}: no JSON file has a field {chosen!r}", option, [*keys][:50])
    tags_key = options.tags_column or _usual(TAG_KEYS, keys, "tags")
    text_key = options.text_column or _usual(
        _TEXT_KEYS, keys, "annotation" if source.format == "eagle" else "caption"
    )
    strings = [value for record in records if isinstance(value := record.get(tags_key), str)]
    # A booru parts its tags with spaces, and gallery-dl names the site in "category".
    is_booru = tags_key == "tag_string" or ("category" in keys and not any("," in each for each in strings))
    separator = options.separator or ("space" if is_booru else None)
    return TagFields(tags_key, text_key, cell_style(source.path, strings, separator, expect_lists=True))


def _usual(names: Iterable[str], keys: Counter[str], otherwise: str) -> str:
    return next((name for name in names if name in keys), otherwise)


def _rewrite(collection: Collection, edits: Edits) -> WritePlan:
    assert isinstance(collection, _Records)
    fields, encoding = collection.fields, collection.source.options.encoding
    files: list[FileWrite] = []
    unordered = []
    for item, path, old, edit in collection.sidecars.changes(collection, edits):
        empty = replace(decode(path, b"", encoding), content="{}\n")
        text, before = parse(encoding, path, old) if old else (empty, {})
        content = fields.edited(text.content, edit)
        found = tuple(dict.fromkeys(fields.tags(load(replace(text, content=content)))))
        check_holds(path, found, decided := edit.applied_to(fields.tags(before)))
        unordered += [item.path] * (found != decided and bool(edit.order or edit.pinned))
        if content != text.content:
            files.append(file_write(path, text.encode(content), collection.digests.get(path)))
        if edit.text is not None and (copy := collection.caption_copies.get(item.path)):
            ending = copy.content[len(copy.content.rstrip()) :]
            files.append(
                file_write(copy.path, copy.encode(edit.text + ending), collection.digests[copy.path])
            )
    losses = [f"Tags that are grouped by category keep their order: {some_of(unordered)}."] * bool(unordered)
    warnings = [_EAGLE_WARNING] * (collection.source.format == "eagle" and bool(files))
    return WritePlan(files, losses, warnings, ignored=frozenset(["order"] * bool(unordered)))


def _create(collection: Collection, edits: Edits, target: Path) -> WritePlan:
    files = []
    for item in decided_items(collection, edits):
        record = {"tags": item.tags} | ({"caption": item.text} if item.text else {})
        files.append(file_write(target / (item.path + EXTENSION), dumps(record).encode() + b"\n"))
    return WritePlan(files)


def _other_data(collection: Collection) -> list[str]:
    return ["the other fields of the JSON files"]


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
        holds=("text",),
        other_data=_other_data,
    ),
    Format(name="eagle", read=_read_eagle, rewrite=_rewrite, other_data=_other_data),
)
