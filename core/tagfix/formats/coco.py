"""COCO: an image's tags are the categories of its annotations, and its captions are its text."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from tagfix.collection import Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import read_bytes
from tagfix.formats.common.document import Document
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.syntax.json_text import load, objects_in, tag_from
from tagfix.formats.syntax.text import decode
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.wording import counted


def captions_beside(path: Path) -> Path:
    """COCO itself keeps the captions for `instances_val2017.json` in `captions_val2017.json`."""
    return path.with_name(path.name.replace("instances", "captions", 1))


def _without_shapes(members: dict[str, Any]) -> object:
    """They are most of a file, and would fill the memory."""
    for key in ("segmentation", "bbox", "keypoints"):
        members.pop(key, None)
    return members


def _load(path: Path, data: bytes, encoding: str | None) -> dict[str, Any]:
    loaded = load(decode(path, data, encoding), _without_shapes)
    if not isinstance(loaded, dict):
        raise TagfixError(f"{path}: is not a COCO file with 'images' and 'annotations'; check --input-format")
    return loaded


def parse(source: Source, data: bytes) -> Document:
    path, encoding = source.path, source.options.encoding
    loaded = _load(path, data, encoding)
    # Ids are compared as text: they may be 0, huge, or numbers in one place and strings in another.
    names = {
        tag_from(found.get("id")): tag_from(found.get("name")) for found in objects_in(loaded, "categories")
    }
    annotations = objects_in(loaded, "annotations")
    if (captions := captions_beside(path)) != path and captions.is_file():
        annotations += objects_in(
            _load(captions, read_bytes(captions, MAX_TAG_FILE_BYTES), encoding), "annotations"
        )
    tags: dict[str | None, list[str]] = defaultdict(list)
    sentences: dict[str | None, list[str]] = defaultdict(list)
    unnamed = 0
    for annotation in annotations:
        image = tag_from(annotation.get("image_id"))
        if caption := tag_from(annotation.get("caption")):
            sentences[image].append(caption.strip())
        for segment in [annotation, *objects_in(annotation, "segments_info")]:
            if name := names.get(tag_from(segment.get("category_id"))):
                tags[image].append(name)
            elif "category_id" in segment:
                unnamed += 1
    entries = []
    for number, found in enumerate(objects_in(loaded, "images"), 1):
        if not (name := tag_from(found.get("file_name")) or tag_from(found.get("coco_url"))):
            raise TagfixError(f"{path}: image {number} has no 'file_name'; give it the name of its file")
        image, denied = tag_from(found.get("id")), found.get("neg_category_ids")
        absent = filter(None, map(names.get, map(tag_from, denied if isinstance(denied, list) else [])))
        entries.append(
            Item(name, tuple(tags.pop(image, ())), "\n".join(sentences[image]), absent=tuple(absent))
        )
    lost = unnamed + sum(map(len, tags.values()))
    notes = [f"skipped {counted(lost, 'annotation')} whose category or image is not listed"] if lost else []
    # The challenge's lists of test images have no annotations at all.
    unknown = set() if annotations or "annotations" in loaded else {entry.path for entry in entries}
    return Document(
        entries, notes=notes, unknown=unknown, other_data=["the boxes and outlines"], companions=[captions]
    )


FORMAT = tag_file_format("coco", parse, file_name="instances.json", suffixes=(".json",))
