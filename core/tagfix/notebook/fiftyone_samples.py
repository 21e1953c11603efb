"""A FiftyOne data set or view as a frame. Its results become new fields, and the old ones stay."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tagfix.collection import ReadOptions
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.split_names import SPLIT_NAMES
from tagfix.notebook.frames import Frame, NewColumn

if TYPE_CHECKING:
    from tagfix.review import Suggestion

WRITTEN_BY_TAGFIX = "Written by tagfix, which replaces it"
"""The description by which tagfix knows its own fields."""


class FiftyOneSamples(Frame):
    """Its columns are `filepath`, a field of labels, any of text, and the split in the samples' tags."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        if data.media_type != "image":
            raise TagfixError(
                f"the FiftyOne data set holds {data.media_type or 'no'} samples; give one of images"
            )
        self._fiftyone = sys.modules["fiftyone"]
        self._dataset = self._fiftyone.load_dataset(
            data.dataset_name if hasattr(data, "dataset_name") else data.name
        )
        self._ids: list[str] = []
        self._columns: dict[str, list[Any]] = {}
        self._field, self._is_single = "", False
        self._is_labelled: list[bool] = []

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def values(self, name: str) -> Iterator[Any]:
        return iter(self._columns[name])

    def is_unknown(self, row: int) -> bool:
        return not self._is_labelled[row]

    def completed(self, options: ReadOptions) -> ReadOptions:
        """Reads the samples, in one query, since a view may give other ones each time."""
        fiftyone, schema = self._fiftyone, self.data.get_field_schema()
        kinds = {
            name: field.document_type
            for name, field in schema.items()
            if getattr(field, "document_type", None) in (fiftyone.Classification, fiftyone.Classifications)
            and field.description != WRITTEN_BY_TAGFIX
        }
        if not kinds:
            raise TagfixError("the FiftyOne data set has no field of Classifications; add one with its tags")
        self._field = field = options.tags_column or ("" if len(kinds) > 1 else next(iter(kinds)))
        if field not in kinds:
            raise ChoiceNeeded(
                "the FiftyOne data set: which field holds the tags", "tags_column", list(kinds)
            )
        self._is_single = kinds[field] is fiftyone.Classification
        texts = [name for name, each in schema.items() if isinstance(each, fiftyone.StringField)]
        chosen = (
            options.text_column,
            options.album_column,
            *(texts[i] for i in columns.matching(texts, columns.TEXT)),
        )
        names = ["filepath", *(name for name in dict.fromkeys(chosen) if name and name in texts)]
        labels = f"{field}.label" if self._is_single else f"{field}.classifications.label"
        self._ids, marks, tags, *others = self.data.values(["id", "tags", labels, *names])
        self._is_labelled = [own is not None for own in tags]
        splits = [next((mark for mark in own or () if mark in SPLIT_NAMES), None) for own in marks]
        self._columns = dict(zip(names, others, strict=True)) | ({"split": splits} if any(splits) else {})
        self._columns[field] = [[own] if self._is_single else own for own in tags]
        return replace(
            options,
            image_column="filepath",
            tags_column=field,
            annotator_column=columns.NONE,
            input_format="csv",
        )

    def revised(self, rows: Sequence[int], new: Mapping[str, NewColumn], gone: Sequence[str]) -> Any:
        """Sets `FIELD_cleaned`. A label that stays keeps its attributes. An excluded sample gets none."""
        fiftyone, field = self._fiftyone, self._field
        tags = new[field].values if field in new else [self._columns[field][row] for row in rows]
        decided = {self._ids[row]: own for row, own in zip(rows, tags, strict=True) if self._is_labelled[row]}
        if self._is_single and (crowded := [own for own in decided.values() if own[1:]]):
            raise TagfixError(
                f"{field} has one class for each sample, so it cannot hold {crowded[0]}; remove one"
            )
        cleaned = dict.fromkeys(self._ids)
        for id, old in zip(*self._dataset.select(list(decided)).values(["id", field]), strict=True):
            kept = {
                each.label: each
                for each in ([old] if self._is_single else old and old.classifications) or ()
                if each
            }
            labels = [
                kept[tag].copy() if tag in kept else fiftyone.Classification(label=tag) for tag in decided[id]
            ]
            cleaned[id] = (
                next(iter(labels), None)
                if self._is_single
                else fiftyone.Classifications(classifications=labels)
            )
        self._set(
            "cleaned", fiftyone.Classification if self._is_single else fiftyone.Classifications, cleaned
        )
        return self.data

    def set_chances(self, suggestions: Iterable["Suggestion"], images: Sequence[str | None]) -> None:
        """Sets `FIELD_chances` and `FIELD_error`. `images` has the image of each sample."""
        fiftyone, by_image = self._fiftyone, defaultdict(list)
        for each in suggestions:
            by_image[each.image].append(each)

        def label(each: "Suggestion") -> Any:
            presence = each.probability if each.action == "add" else 1 - each.probability
            return fiftyone.Classification(
                label=each.tag, confidence=presence, action=each.action, state=each.state
            )

        chances, errors = dict.fromkeys(self._ids), dict.fromkeys(self._ids)
        for id, image in zip(self._ids, images, strict=True):
            if image:
                chances[id] = fiftyone.Classifications(classifications=list(map(label, by_image[image])))
                errors[id] = max(
                    (each.probability for each in by_image[image] if each.state == "open"), default=0.0
                )
        self._set("chances", fiftyone.Classifications, chances)
        self._set("error", None, errors)

    def _set(self, ending: str, label_type: Any, values: Mapping[str, Any]) -> None:
        fiftyone, name = self._fiftyone, f"{self._field}_{ending}"
        for own in (f"{self._field}_{each}" for each in ("cleaned", "chances", "error")):
            if (field := self._dataset.get_field(own)) and field.description != WRITTEN_BY_TAGFIX:
                raise TagfixError(f"the FiftyOne data set has a field {own} of its own; rename that field")
        if not self._dataset.has_sample_field(name):
            kind = fiftyone.EmbeddedDocumentField if label_type else fiftyone.FloatField
            self._dataset.add_sample_field(name, kind, label_type, description=WRITTEN_BY_TAGFIX)
        self._dataset.set_values(name, values, key_field="id", dynamic=True)
