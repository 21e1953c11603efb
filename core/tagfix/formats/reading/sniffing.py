"""The format of a tag file, from its first lines. Trouble is left for the reader to report."""

import re
from dataclasses import replace
from pathlib import Path

from tagfix.collection import ReadOptions
from tagfix.errors import TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import HEAD_BYTES, head_of
from tagfix.formats.common.suffixes import IMAGE_SUFFIXES, suffix_of
from tagfix.formats.huggingface import parquet
from tagfix.formats.huggingface.image_folder import JSON_LINES
from tagfix.formats.huggingface.loading import METADATA_NAMES
from tagfix.formats.json_sidecars.conventions import EXIFTOOL_FILE
from tagfix.formats.json_sidecars.tag_fields import EXIFTOOL_KEYWORDS
from tagfix.formats.label_studio import csv_export
from tagfix.formats.syntax.text import Text
from tagfix.formats.tables import camtrap, celeba, delimited, image_list, table
from tagfix.formats.tables.header import find_table, fit_of_tag_table
from tagfix.formats.tables.roles import TagTable

TAG_FILE_SUFFIXES = (*table.DELIMITED, *table.WORKBOOKS, *JSON_LINES, ".json", ".xml")
_LIST_SUFFIXES = (".txt", ".list", "")
IMAGE_NAME = re.compile("|".join(rf"\{suffix}\b" for suffix in IMAGE_SUFFIXES), re.IGNORECASE)


def sniff(path: Path, options: ReadOptions, named: bool) -> str | None:
    """`named` says that the user gave this very file, which then gets the benefit of the doubt."""
    suffix = path.suffix.lower()
    if path.name.lower() in METADATA_NAMES or (named and suffix == parquet.SUFFIX):
        return "huggingface"
    if suffix in table.WORKBOOKS:
        return "xlsx" if named or _is_tag_workbook(path, options) else None
    head = head_of(path)
    if suffix in JSON_LINES:
        keys = re.findall(r'"([^"\n]{1,50})"\s*:', head[:10_000])
        fits = columns.matching(keys, columns.IMAGE[:-1]) and (
            options.tags_column or columns.matching(keys, columns.TAGS)
        )
        return "huggingface" if named or fits else None
    if suffix == ".json":
        return "camtrap-dp" if named and path.name == camtrap.PACKAGE else _json_format(head, path, named)
    if suffix == ".xml":
        return "cvat" if re.search(r"<annotations[\s>]", head) else None
    if suffix == ".txt" and celeba.recognises(head):
        return "celeba"
    if (
        suffix in _LIST_SUFFIXES
        and (named or image_list.USUAL_NAME.fullmatch(path.name))
        and image_list.recognises(head)
    ):
        return "image-list"
    if suffix in table.DELIMITED or (named and suffix == ".txt"):
        return _table_format(path, head, options, named)
    return None


def could_be_tag_file(name: str) -> bool:
    """Text files are far too many to look into, except those that their name marks."""
    suffix = suffix_of(name)
    if suffix == ".txt":
        file = name.rpartition("/")[2]
        return "attr" in file.lower() or image_list.USUAL_NAME.fullmatch(file) is not None
    return suffix in TAG_FILE_SUFFIXES or name.rpartition("/")[2].lower() in METADATA_NAMES


def lists_images(path: Path) -> bool:
    """Whether a file is a table about images, and none of those that tagfix itself prints or takes."""
    head = head_of(path) if path.suffix.lower() in table.DELIMITED else ""
    return IMAGE_NAME.search(head) is not None and not table.is_report(re.findall(r"\w+", head[:500]))


def _json_format(head: str, path: Path, named: bool) -> str | None:
    def has(*keys: str) -> bool:
        return any(re.search(rf'"{key}"\s*:', head) for key in keys)

    if re.match(r"\s*\[\s*\{", head) and (objects := head.count(f'"{EXIFTOOL_FILE}"')):
        # With one object, it is a single image's sidecar.
        has_keywords = any(map(EXIFTOOL_KEYWORDS.fullmatch, re.findall(r'"([^"\n]{1,50})"\s*:', head)))
        return "exiftool" if named or (objects > 1 and has_keywords) else None
    if head.lstrip().startswith("["):
        return (
            "label-studio"
            if has("data") and has("annotations", "completions", "predictions", "image")
            else None
        )
    if re.match(r'\s*\{[^\n]*"file_name"[^\n]*\}\s*(\n\s*\{|$)', head[:10_000]) and not has("images"):
        return "huggingface"
    if has("images", "annotations", "categories") and has(
        "file_name", "image_id", "supercategory", "licenses"
    ):
        return "coco"
    if re.search(r'"labels"\s*:\s*\{', head) or (has("classes") and path.name == "labels.json"):
        return "fiftyone"
    return "label-studio" if has("data") and has("annotations") else None


def _table_format(path: Path, head: str, options: ReadOptions, named: bool) -> str | None:
    fit = fit_of_tag_table(options)
    lines = head.splitlines(keepends=True)
    if len(head) > HEAD_BYTES // 4:
        lines = lines[:-1][:1000]
    doubtful = "csv" if named else None
    # The head may end within a quoted cell, or hold a faulty line, so the top alone gets a second look.
    for count in (len(lines), 200, 20, 5, 2, 1):
        try:
            found = find_table(delimited.read_grid(Text(path, "".join(lines[:count])), fit), fit)
            break
        except TagfixError:
            continue
    else:
        return doubtful
    keys = set(map(columns.key_of, found.header))
    if {"imageid", "labelname"} <= keys:
        return "open-images"
    if camtrap.has_columns(found.header, camtrap.OBSERVATIONS):
        return "camtrap-dp"
    if camtrap.has_columns(found.header, camtrap.MEDIA) and not options.tags_column:
        return "camtrap-dp" if named else None
    if csv_export.recognises(found.header):
        return "label-studio-csv"
    if table.is_report(found.header):
        return doubtful
    if fit(found.header) == 2:
        doubtful = "csv"
    try:
        tags = TagTable.of(
            found, replace(options, text_column=None, album_column=None, annotator_column=None)
        )
        layout = tags.layout()
    except TagfixError:
        return doubtful
    if not named and not options.tags_column and tags.score_column():
        return None
    if not tags.tags and layout == "csv":
        return doubtful
    names_images = (
        IMAGE_NAME.search(head) or columns.matching(found.header, columns.IMAGE[:-1]) or "id" in keys
    )
    return layout if named or names_images else None


def _is_tag_workbook(path: Path, options: ReadOptions) -> bool:
    from tagfix.formats.tables import workbook

    try:
        rows = workbook.top_rows(path, fit_of_tag_table(options))
    except TagfixError:
        return False
    as_text = path.with_suffix(".csv")
    return _table_format(as_text, delimited.render(as_text, rows).decode(), options, named=False) is not None
