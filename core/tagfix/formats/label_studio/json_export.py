"""Label Studio's JSON export: the tags are `annotations[].result[].value.choices` and `.taxonomy`."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from tagfix.collection import Item, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.annotators import GROUND_TRUTH, TAGFIX, UNNAMED
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.label_studio.choices import (
    LOCAL_FILES,
    Choices,
    as_uploaded,
    is_region,
    kind_of,
    name_in,
    names_in,
)
from tagfix.formats.syntax.json_text import Node, dumps, load, objects_in, tag_from
from tagfix.formats.syntax.text import Splice, Text, decode, spliced


class Control(NamedTuple):
    """One question of the labelling interface."""

    name: str
    image: str | None
    """The name of the image that it is about."""
    kind: str


class _Entry(NamedTuple):
    task: int
    annotation: int | None
    """Its place in the task's list. `None` for a task that nobody has annotated."""
    annotator: str


_NEW = Control("choice", "image", "choices")
"""As in Label Studio's template for image classification."""


def parse(source: Source, data: bytes) -> Document:
    path, options = source.path, source.options
    text = decode(path, data, options.encoding)
    loaded = load(text)
    tasks = loaded if isinstance(loaded, list) else [loaded]
    if not all(isinstance(task, dict) and isinstance(task.get("data"), dict) for task in tasks):
        raise TagfixError(f"{path}: a task has no 'data'; export from Label Studio as JSON, not JSON-MIN")
    if not tasks:
        return Document([])
    keys = list(dict.fromkeys(key for task in tasks for key in task["data"]))
    names = _image_names(source, tasks, keys)
    caption = columns.find_key(path, keys, options.text_column, columns.TEXT, "text_column")
    album = columns.find_key(path, keys, options.album_column, (), "album_column")
    places = [entry for number, task in enumerate(tasks) for entry in _entries(number, task)]
    annotations: list[dict[str, Any]] = [
        {} if place.annotation is None else _annotations(tasks[place.task])[place.annotation]
        for place in places
    ]
    controls = _controls(source, annotations)
    answers = [list(_answers(annotation, controls)) for annotation in annotations]
    choices = Choices((name, member) for own in answers for name, members in own for member in members)
    entries = []
    for index, (place, own) in enumerate(zip(places, answers, strict=True)):
        task, holds_text = tasks[place.task], not index or places[index - 1].task != place.task
        tags = tuple(tag for name, members in own for tag in choices.tags_of(name, members))
        sentences = _text(task, caption) if holds_text or place.annotator == TAGFIX else ""
        entries.append(Item(names[place.task], tags, sentences, tag_from(task["data"].get(album)) or ""))
    usual = next(iter(controls.values()), _NEW._replace(name=options.tags_column or _NEW.name))

    def changed(change: Callable[[Node, int], Iterable[Splice]], indices: Iterable[int]) -> bytes:
        root = Node.whole(text.content, loaded)
        nodes = root.children if isinstance(loaded, list) else [root]
        splices = [splice for index in indices for splice in change(nodes[places[index].task], index)]
        return text.encode(spliced(text.content, splices))

    def edited(edits: Mapping[int, Edit]) -> bytes:
        def change(task: Node, index: int) -> Iterable[Splice]:
            shares = {
                control: choices.questions.share_of(
                    control.name, edits[index], entries[index].tags, usual.name
                )
                for control in controls.values() or [usual]
            }
            return _edit_annotation(task, places[index].annotation, shares, choices)

        return changed(change, edits)

    def captioned(texts: Mapping[int, str]) -> bytes:
        return changed(
            lambda task, i: _with_text(task, caption, texts[i], places[i].annotator != TAGFIX), texts
        )

    def with_results(after: Sequence[int]) -> bytes:
        return changed(
            lambda task, _: [task.with_more(_annotations_key(task.value), [_own_annotation(usual)])], after
        )

    def only(kept: Set[int]) -> bytes:
        numbers = {places[index].task for index in kept}
        splices = [Node.whole(text.content, loaded).with_only(numbers)] if isinstance(loaded, list) else []
        return text.encode(spliced(text.content, splices))

    return Document(
        entries,
        edited,
        []
        if controls
        else ["no annotation holds choices or a taxonomy, which are what tagfix reads as tags"],
        ["the tasks' other data", "regions and predictions", "who annotated what"],
        fold=as_uploaded,
        only=only,
        captioned=captioned,
        parents=choices.parents,
        questions=choices.questions.of_tags,
        annotators=[place.annotator for place in places],
        with_results=with_results,
    )


def _image_names(source: Source, tasks: list[dict[str, Any]], keys: list[str]) -> list[str]:
    path, chosen = source.path, source.options.image_column
    with_images = [key for key in keys if is_image(name_in(str(tasks[0]["data"].get(key))).partition("?")[0])]
    image = columns.find_key(path, keys, chosen, columns.IMAGE, "image_column")
    if not chosen and with_images and image not in with_images:
        image = with_images[0]
    if not image:
        raise ChoiceNeeded(f"{path}: no field of 'data' names an image", "image_column", keys)
    names = names_in([tag_from(task["data"].get(image)) or "" for task in tasks])
    for number, name in enumerate(names, 1):
        if not name.strip():
            raise TagfixError(
                f"{path}: task {number} has no {image!r} in its data; give it one, or remove it"
            )
    return names


def _annotations_key(task: dict[str, Any]) -> str:
    return "completions" if "completions" in task and "annotations" not in task else "annotations"


def _annotations(task: dict[str, Any]) -> list[Any]:
    listed = task.get(_annotations_key(task))
    return listed if isinstance(listed, list) else []


def _counts(annotation: object) -> bool:
    return (
        isinstance(annotation, dict) and not annotation.get("was_cancelled") and not annotation.get("skipped")
    )


def _entries(number: int, task: dict[str, Any]) -> list[_Entry]:
    """Annotations that name nobody are told apart by their place."""
    entries, unnamed = [], (UNNAMED + f" {count}" * (count > 1) for count in itertools.count(1))
    for place, annotation in enumerate(_annotations(task)):
        if _counts(annotation):
            entries.append(_Entry(number, place, _annotator(annotation) or next(unnamed)))
    return entries or [_Entry(number, None, "")]


def _annotator(annotation: dict[str, Any]) -> str | None:
    if any(result.get("id") == TAGFIX for result in objects_in(annotation, "result")):
        return TAGFIX
    if annotation.get("ground_truth") is True:
        return GROUND_TRUTH
    person = annotation.get("completed_by")
    return tag_from(person.get("email") or person.get("id") if isinstance(person, dict) else person)


def _own_annotation(control: Control) -> dict[str, Any]:
    """Label Studio imports no `completed_by` but a member's. It keeps a result's id, so that is the mark."""
    return {
        "created_username": TAGFIX,
        "ground_truth": False,
        "result": [{"id": TAGFIX} | _result(control, [])],
    }


def _controls(source: Source, annotations: Sequence[dict[str, Any]]) -> dict[str, Control]:
    """Those that are about the whole image, by name, the most used first."""
    uses: Counter[Control] = Counter()
    for results in (objects_in(annotation, "result") for annotation in annotations):
        regions = _region_ids(results)
        uses.update(filter(None, (_control(result, regions) for result in results)))
    controls = {control.name: control for control, _ in uses.most_common()}
    if not controls or not (chosen := source.options.tags_column):
        return controls
    names = list(controls)
    return {
        names[i]: controls[names[i]]
        for i in columns.chosen_columns(source.path, names, chosen, "tags_column")
    }


def _region_ids(results: Iterable[Any]) -> set[str]:
    regions = (result for result in results if isinstance(result, dict) and is_region(result.get("value")))
    return set(filter(None, (tag_from(region.get("id")) for region in regions)))


def _control(result: object, regions: Set[str]) -> Control | None:
    """The control of a result that holds tags. A choice about a region has that region's id."""
    if not isinstance(result, dict) or tag_from(result.get("id")) in regions:
        return None
    kind = kind_of(result.get("value"))
    return (
        Control(tag_from(result.get("from_name")) or "", tag_from(result.get("to_name")), kind)
        if kind
        else None
    )


def _answers(annotation: dict[str, Any], controls: Mapping[str, Control]) -> Iterator[tuple[str, list[Any]]]:
    """The name of each result's control, with its choices."""
    results = objects_in(annotation, "result")
    regions = _region_ids(results)
    for result in results:
        if (control := _control(result, regions)) and control.name in controls:
            yield control.name, result["value"][control.kind]


def _is_text(result: object) -> bool:
    return (
        isinstance(result, dict)
        and result.get("type") == "textarea"
        and isinstance(result.get("value"), dict)
    )


def _text(task: dict[str, Any], caption: str | None) -> str:
    """The task's caption, and what annotators typed."""
    sentences = [task["data"].get(caption)]
    for annotation in filter(_counts, _annotations(task)):
        for result in filter(_is_text, objects_in(annotation, "result")):
            typed = result["value"].get("text")
            sentences += typed if isinstance(typed, list) else [typed]
    return "\n".join(filter(None, map(tag_from, sentences)))


def _result(control: Control, members: list[Any]) -> dict[str, Any]:
    value = {control.kind: members}
    return {"value": value, "from_name": control.name, "to_name": control.image, "type": control.kind}


def _edit_annotation(
    task: Node, place: int | None, shares: Mapping[Control, Edit], choices: Choices
) -> Iterator[Splice]:
    """`shares` has what the edit changes under each control."""
    key, pending = _annotations_key(task.value), {control.name: edit for control, edit in shares.items()}
    annotation = None if place is None else task.listed(key)[place]
    results = annotation.listed("result") if annotation else []
    regions = _region_ids(result.value for result in results)
    for result in results:
        if (control := _control(result.value, regions)) and control.name in pending:
            edit, listed = pending[control.name], result.members["value"].members[control.kind]
            yield choices.edited(listed, control.name, control.kind, edit)
            pending[control.name] = replace(edit, add=())
    new = [
        _result(control, [choices.spelled(tag, control.name, control.kind, (), edit) for tag in edit.add])
        for control in shares
        if (edit := pending[control.name]).add
    ]
    if not annotation:
        yield task.with_more(key, [{"ground_truth": False, "result": new}])
    elif new:
        yield annotation.with_more("result", new)


def _with_text(task: Node, key: str | None, new: str, may_retype: bool) -> list[Splice]:
    """Each part of the text gets its line back. Without `may_retype`, a text that somebody typed stays."""
    data, typed = task.members["data"], []
    for annotation in task.listed(_annotations_key(task.value)):
        for result in annotation.listed("result") if _counts(annotation.value) else ():
            if _is_text(result.value) and (node := result.members["value"].members.get("text")):
                typed += node.children if isinstance(node.value, list) else [node]
    if not may_retype and any(tag_from(node.value) for node in typed):
        return []
    places = [place for place in (data.members.get(key or ""), *typed) if place and tag_from(place.value)]
    if not places:
        return [data.with_member(key or "text", new)]
    lines = new.split("\n", len(places) - 1)
    return [place.replaced(line) for place, line in zip(places, [*lines, *[""] * len(places)], strict=False)]


def render(path: Path, items: list[Item]) -> bytes:
    tasks = [
        {
            "id": number,
            "data": {"image": LOCAL_FILES + quote(item.path, errors="surrogateescape")}
            | {name: value for name, value in (("text", item.text), ("album", item.album)) if value},
            "annotations": [{"ground_truth": False, "result": [_result(_NEW, [*item.tags])]}]
            if item.tags
            else [],
        }
        for number, item in enumerate(items, 1)
    ]
    return Text(path).encode("[\n" + ",\n".join(map(dumps, tasks)) + "\n]\n")


FORMAT = tag_file_format(
    "label-studio", parse, render, file_name="tasks.json", suffixes=(".json",), holds=("text", "album")
)
