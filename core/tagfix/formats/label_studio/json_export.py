"""Label Studio's JSON export: the tags are `annotations[].result[].value.choices` and `.taxonomy`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from tagfix.collection import Item, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import some_of
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.label_studio.choices import LOCAL_FILES, Choices, as_uploaded, kind_of, name_in, names_in
from tagfix.formats.syntax.json_text import Node, dumps, load, objects_in, tag_from
from tagfix.formats.syntax.text import Splice, Text, decode, spliced
from tagfix.wording import counted


class Control(NamedTuple):
    name: str | None
    image: str | None
    """The name of the image that it is about."""
    kind: str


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
    with_images = [key for key in keys if is_image(name_in(str(tasks[0]["data"].get(key))).partition("?")[0])]
    image = columns.find_key(path, keys, options.image_column, columns.IMAGE, "image_column")
    if not options.image_column and with_images and image not in with_images:
        image = with_images[0]
    if not image:
        raise ChoiceNeeded(f"{path}: no field of 'data' names an image", "image_column", keys)
    caption = columns.find_key(path, keys, options.text_column, columns.TEXT, "text_column")
    album = columns.find_key(path, keys, options.album_column, (), "album_column")

    annotations = [list(filter(_counts, objects_in(task, _annotations_key(task)))) for task in tasks]
    tagging = [
        (control, result["value"][control.kind])
        for own in annotations
        for annotation in own
        for result in objects_in(annotation, "result")
        if (control := _control(result, options.tags_column))
    ]
    controls = Counter(control for control, _ in tagging)
    choices = Choices((control, member) for control, members in tagging for member in members)
    entries, disputed = [], []
    names = names_in([tag_from(task["data"].get(image)) or "" for task in tasks])
    for number, (task, own, name) in enumerate(zip(tasks, annotations, names, strict=True), 1):
        if not name.strip():
            raise TagfixError(
                f"{path}: task {number} has no {image!r} in its data; give it one, or remove it"
            )
        opinions, sentences = [], [tag_from(task["data"].get(caption))]
        for annotation in own:
            tags: list[str] = []
            for result in objects_in(annotation, "result"):
                if control := _control(result, options.tags_column):
                    tags += filter(None, map(choices.tag_of, result["value"][control.kind]))
                elif _is_text(result):
                    sentences += map(tag_from, _as_list(result["value"].get("text")))
            opinions.append(tags)
        if len(set(map(frozenset, opinions))) > 1:
            disputed.append(name)
        every = tuple(tag for tags in opinions for tag in tags)
        entries.append(
            Item(name, every, "\n".join(filter(None, sentences)), tag_from(task["data"].get(album)) or "")
        )
    usual = (
        controls.most_common(1)[0][0] if controls else _NEW._replace(name=options.tags_column or _NEW.name)
    )

    def edited(edits: Mapping[int, Edit]) -> bytes:
        root = Node.whole(text.content, loaded)
        nodes = root.children if isinstance(loaded, list) else [root]
        splices: list[Splice] = []
        for index, edit in edits.items():
            added: dict[Control, tuple[str, ...]] = {}
            for tag in edit.add:
                control = choices.place_of(tag, usual)
                added[control] = (*added.get(control, ()), tag)
            splices += _edit_task(nodes[index], edit, added, choices, options.tags_column)
        return text.encode(spliced(text.content, splices))

    def captioned(texts: Mapping[int, str]) -> bytes:
        root = Node.whole(text.content, loaded)
        nodes = root.children if isinstance(loaded, list) else [root]
        splices = (
            splice for index, new in texts.items() for splice in _with_text(nodes[index], caption, new)
        )
        return text.encode(spliced(text.content, splices))

    def only(kept: Set[int]) -> bytes:
        splices = [Node.whole(text.content, loaded).with_only(kept)] if isinstance(loaded, list) else []
        return text.encode(spliced(text.content, splices))

    notes = (
        [] if controls else ["no annotation holds choices or a taxonomy, which are what tagfix reads as tags"]
    )
    if disputed:
        notes.append(
            f"annotations disagree on {counted(len(disputed), 'image')}; all tags count: {some_of(disputed)}"
        )
    other_data = ["the tasks' other data", "regions and predictions", "who annotated what"]
    return Document(
        entries,
        edited,
        notes,
        other_data,
        fold=as_uploaded,
        only=only,
        captioned=captioned,
        parents=choices.parents,
    )


def _annotations_key(task: dict[str, Any]) -> str:
    return "completions" if "completions" in task and "annotations" not in task else "annotations"


def _counts(annotation: object) -> bool:
    return (
        isinstance(annotation, dict) and not annotation.get("was_cancelled") and not annotation.get("skipped")
    )


def _control(result: object, only: str | None) -> Control | None:
    """The control of a result that holds tags."""
    if not isinstance(result, dict) or only not in (None, result.get("from_name")):
        return None
    kind = kind_of(result.get("value"))
    return Control(tag_from(result.get("from_name")), tag_from(result.get("to_name")), kind) if kind else None


def _is_text(result: object) -> bool:
    return (
        isinstance(result, dict)
        and result.get("type") == "textarea"
        and isinstance(result.get("value"), dict)
    )


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _result(control: Control, members: list[Any]) -> dict[str, Any]:
    value = {control.kind: members}
    return {"value": value, "from_name": control.name, "to_name": control.image, "type": control.kind}


def _edit_task(
    task: Node, edit: Edit, added: dict[Control, tuple[str, ...]], choices: Choices[Control], only: str | None
) -> Iterator[Splice]:
    def results(pending: Mapping[Control, tuple[str, ...]]) -> list[dict[str, Any]]:
        return [
            _result(control, [choices.spelled(tag, control, control.kind, (), edit) for tag in tags])
            for control, tags in pending.items()
        ]

    def edited(listed: Node, control: Control, here: Edit) -> Splice:
        def spell(tag: str) -> str:
            return dumps(choices.spelled(tag, control, control.kind, listed.value, edit))

        return listed.edited(here, spell, choices.tag_of)

    key = _annotations_key(task.value)
    annotations = [node for node in task.listed(key) if _counts(node.value)]
    if not annotations:
        yield task.with_more(key, [{"result": results(added)}])
    for annotation in annotations:
        pending = dict(added)
        for result in annotation.listed("result"):
            if control := _control(result.value, only):
                here = replace(edit, add=pending.pop(control, ()))
                yield edited(result.members["value"].members[control.kind], control, here)
        if pending:
            yield annotation.with_more("result", results(pending))


def _with_text(task: Node, key: str | None, new: str) -> list[Splice]:
    """The text is made of the task's caption and of what annotators typed. Each gets its line back."""
    data = task.members["data"]
    places = [data.members[key]] if key in data.members else []
    for annotation in task.listed(_annotations_key(task.value)):
        for result in annotation.listed("result") if _counts(annotation.value) else ():
            if _is_text(result.value) and (typed := result.members["value"].members.get("text")):
                places += typed.children if isinstance(typed.value, list) else [typed]
    places = [place for place in places if tag_from(place.value)]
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
            "annotations": [{"result": [_result(_NEW, [*item.tags])]}] if item.tags else [],
        }
        for number, item in enumerate(items, 1)
    ]
    return Text(path).encode("[\n" + ",\n".join(map(dumps, tasks)) + "\n]\n")


FORMAT = tag_file_format(
    "label-studio", parse, render, file_name="tasks.json", suffixes=(".json",), holds=("text", "album")
)
