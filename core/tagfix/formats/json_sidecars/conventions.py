"""Which fields hold the tags and the text, as each program and each of gallery-dl's sites has them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tagfix.collection import Source
from tagfix.errors import ChoiceNeeded
from tagfix.formats.common.columns import chosen_names
from tagfix.formats.json_sidecars.tag_fields import EXIFTOOL_KEYWORDS, FLAGS, SPACED, UNPARTED, TagFields
from tagfix.formats.syntax.cells import CellStyle, cell_style

Fields = dict[str, Any]

EXIFTOOL_FILE = "SourceFile"
_TAG_KEYS = ("tags", "tag_string", "keywords", "labels", "hashtags")
_TEXT_KEYS = ("caption", "text", "description", "annotation", "content")
_EXIFTOOL_TEXT = re.compile(r"(?:[\w-]+:)*Description")
_BOORU = re.compile("booru|rule34|yandere|konachan|sankaku|hypnohub|tbib|paheal")
_COMMA_SITES = ("realbooru",)


def usual_keys(record: Fields) -> list[str]:
    """The fields that hold tags in a file like this, the best first."""
    if EXIFTOOL_FILE in record:
        return sorted(filter(EXIFTOOL_KEYWORDS.fullmatch, record), key=lambda key: "Subject" not in key)
    if is_labelme(record) and record.get(FLAGS):
        return [FLAGS]
    return [key for key in _TAG_KEYS if key in record]


def is_labelme(record: Fields) -> bool:
    return "shapes" in record and "imagePath" in record


def _category(record: Fields) -> str:
    return category if isinstance(category := record.get("category"), str) else ""


def _site(record: Fields) -> str:
    """gallery-dl names the site in `category`, which other programs use for a class."""
    category = _category(record)
    return category if "subcategory" in record or _BOORU.search(category) else ""


class Conventions:
    """Those of a collection's files. One folder may hold downloads from several sites."""

    def __init__(self, source: Source, records: Sequence[Fields]) -> None:
        self._source, options = source, source.options
        keys = list(dict.fromkeys(key for record in records for key in record))
        self._chosen = tuple(chosen_names(keys, options.tags_column))
        for option, names in (("tags_column", self._chosen), ("text_column", [options.text_column])):
            if keys and (lacking := [name for name in names if name and name not in keys]):
                raise ChoiceNeeded(
                    f"{source.path}: no JSON file has a field {lacking[0]!r}", option, keys[:50]
                )
        by_category, by_site = defaultdict(list), defaultdict(list)
        for record in records:
            by_category[_category(record)].append(record)
            by_site[_site(record)].append(record)
        self._usual = self._keys_of(
            records, (("tags",), "annotation" if source.format == "eagle" else "caption")
        )
        self._keys = {name: self._keys_of(own, self._usual) for name, own in by_category.items()}
        self._styles = {site: self._style_of(site, own) for site, own in by_site.items()}

    def of(self, record: Fields) -> TagFields:
        style = UNPARTED if EXIFTOOL_FILE in record and not self._source.options.separator else None
        keys = self._keys.get(_category(record), self._usual)
        return TagFields(*keys, style or self._styles.get(_site(record), UNPARTED))

    def _keys_of(
        self, records: Sequence[Fields], otherwise: tuple[tuple[str, ...], str]
    ) -> tuple[tuple[str, ...], str]:
        together = {key: value for record in records for key, value in record.items() if value is not None}
        if any(is_labelme(record) and record.get(FLAGS) for record in records):
            together[FLAGS] = True
        tags, texts = usual_keys(together), [key for key in _TEXT_KEYS if key in together]
        if EXIFTOOL_FILE in together:
            group = "XMP:" * any(":" in key for key in together)
            tags = tags or [f"{group}Subject"]
            texts = [*filter(_EXIFTOOL_TEXT.fullmatch, together), f"{group}Description"]
        else:
            tags = tags[:1]
        return (
            self._chosen or tuple(tags) or otherwise[0],
            self._source.options.text_column or next(iter(texts), otherwise[1]),
        )

    def _style_of(self, site: str, records: Sequence[Fields]) -> CellStyle:
        path, separator = self._source.path, self._source.options.separator
        found = [
            (key, value)
            for record in records
            for key in self._keys[_category(record)][0]
            if isinstance(value := record.get(key), str) and (separator or EXIFTOOL_FILE not in record)
        ]
        strings = [value for _, value in found]
        if not separator and site in _COMMA_SITES:
            separator = "comma"
        elif not separator and strings:
            # A booru parts its tags with spaces, and a few of its tags hold a comma.
            with_commas = sum(3 * each.count(",") > each.count(" ") for each in strings)
            is_spaced = 2 * with_commas < len(strings) if site else not any("," in each for each in strings)
            if found[0][0] == "tag_string" or _BOORU.search(site) or (is_spaced and _category(records[0])):
                return SPACED
        return cell_style(path, strings, separator, expect_lists=True)
