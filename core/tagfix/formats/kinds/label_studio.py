"""Label Studio's JSON export: the tags are `annotations[].result[].value.choices`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from tagfix.collection import Item, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats import columns
from tagfix.formats.disk import counted, folded, some_of
from tagfix.formats.edits import Edit
from tagfix.formats.splice.json_text import Node, dumps, load, objects_in, tag_from
from tagfix.formats.suffixes import is_image
from tagfix.formats.tagfile import Document, tag_file_format
from tagfix.formats.text import Splice, Text, decode, spliced

_LOCAL_FILES = "/data/local-files/?d="
_UPLOAD = re.compile(r"(?:.*/)?upload/(?:\d+/)?([^/]+)")
_HASH = re.compile(r"(?:^|(?<=/))[0-9a-f]{8}-")

Control = tuple[Any, Any]
"""The `from_name` of a set of choices, and the `to_name` of the image that it is about."""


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
    with_images = [key for key in keys if is_image(_name(str(tasks[0]["data"].get(key))).partition("?")[0])]
    image = columns.find_key(path, keys, options.image_column, columns.IMAGE, "image_column")
    if not options.image_column and with_images and image not in with_images:
        image = with_images[0]
    if not image:
        raise ChoiceNeeded(f"{path}: no field of 'data' names an image", "image_column", keys)
    caption = columns.find_key(path, keys, options.text_column, columns.TEXT, "text_column")
    album = columns.find_key(path, keys, options.album_column, (), "album_column")

    entries, disputed = [], []
    controls: Counter[Control] = Counter()
    control_of: dict[str, Control] = {}
    for number, (task, name) in enumerate(zip(tasks, _names(tasks, image), strict=True), 1):
        if not name.strip():
            raise TagfixError(
                f"{path}: task {number} has no {image!r} in its data; give it one, or remove it"
            )
        opinions, sentences = [], [tag_from(task["data"].get(caption))]
        for annotation in filter(_counts, objects_in(task, _annotations_key(task))):
            tags: list[str] = []
            for result in objects_in(annotation, "result"):
                if _holds_tags(result, options.tags_column):
                    chosen = [tag for tag in map(_choice, result["value"]["choices"]) if tag]
                    controls[_control(result)] += 1
                    control_of |= dict.fromkeys(chosen, _control(result))
                    tags += chosen
                elif result.get("type") == "textarea" and isinstance(result.get("value"), dict):
                    sentences += map(tag_from, _as_list(result["value"].get("text")))
            opinions.append(tags)
        if len(set(map(frozenset, opinions))) > 1:
            disputed.append(name)
        every = tuple(tag for tags in opinions for tag in tags)
        entries.append(
            Item(name, every, "\n".join(filter(None, sentences)), tag_from(task["data"].get(album)) or "")
        )
    usual = controls.most_common(1)[0][0] if controls else (options.tags_column or "choice", "image")

    def edited(edits: Mapping[int, Edit]) -> bytes:
        root = Node.at(text.content, 0)
        nodes = root.children if isinstance(loaded, list) else [root]
        splices: list[Splice] = []
        for index, edit in edits.items():
            added: dict[Control, tuple[str, ...]] = {}
            for tag in edit.add:
                control = control_of.get(tag, usual)
                added[control] = (*added.get(control, ()), tag)
            splices += _edit_task(nodes[index], edit, added, options.tags_column)
        return text.encode(spliced(text.content, splices))

    notes = [] if controls else ["no annotation holds choices, which are what tagfix reads as tags"]
    if disputed:
        notes.append(
            f"annotations disagree on {counted(len(disputed), 'image')}; all tags count: {some_of(disputed)}"
        )
    other_data = ["the tasks' other data", "regions and predictions", "who annotated what"]
    return Document(entries, edited, notes, other_data, fold=_as_uploaded)


def _name(address: str) -> str:
    if _LOCAL_FILES in address:
        return unquote(address.partition(_LOCAL_FILES)[2])
    return unquote(found[1]) if (found := _UPLOAD.fullmatch(address)) else address


def _names(tasks: list[dict[str, Any]], key: str) -> list[str]:
    """An upload's name gains a hash, which stays only where it tells two uploads apart."""
    addresses = [tag_from(task["data"].get(key)) or "" for task in tasks]
    names = [_name(address) for address in addresses]
    bare = [
        name if _LOCAL_FILES in address or not _UPLOAD.fullmatch(address) else _HASH.sub("", name)
        for address, name in zip(addresses, names, strict=True)
    ]
    uses = Counter(bare)
    return [short if uses[short] == 1 else name for name, short in zip(names, bare, strict=True)]


def _as_uploaded(name: str) -> str:
    return re.sub(r"[^-\w./]", "", _HASH.sub("", folded(name)).replace(" ", "_"))


def _annotations_key(task: dict[str, Any]) -> str:
    return "completions" if "completions" in task and "annotations" not in task else "annotations"


def _counts(annotation: object) -> bool:
    return (
        isinstance(annotation, dict) and not annotation.get("was_cancelled") and not annotation.get("skipped")
    )


def _holds_tags(result: object, only: str | None) -> bool:
    if not isinstance(result, dict) or not isinstance(value := result.get("value"), dict):
        return False
    about_a_region = "x" in value or "points" in value
    return (
        isinstance(value.get("choices"), list)
        and not about_a_region
        and only in (None, result.get("from_name"))
    )


def _control(result: dict[str, Any]) -> Control:
    return tag_from(result.get("from_name")), tag_from(result.get("to_name"))


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _choice(value: object) -> str | None:
    """A nested choice is a list that ends in its name."""
    return tag_from(value[-1] if isinstance(value, list) and value else value)


def _results(added: Mapping[Control, tuple[str, ...]]) -> list[dict[str, Any]]:
    return [
        {"value": {"choices": tags}, "from_name": control, "to_name": image, "type": "choices"}
        for (control, image), tags in added.items()
    ]


def _edit_task(
    task: Node, edit: Edit, added: dict[Control, tuple[str, ...]], only: str | None
) -> Iterator[Splice]:
    key = _annotations_key(task.value)
    annotations = [node for node in task.listed(key) if _counts(node.value)]
    if not annotations:
        yield task.with_more(key, [{"result": _results(added)}])
    for annotation in annotations:
        pending = dict(added)
        for result in annotation.listed("result"):
            if _holds_tags(result.value, only):
                here = replace(edit, add=pending.pop(_control(result.value), ()))
                yield result.members["value"].members["choices"].edited(here, tag_of=_choice)
        if pending:
            yield annotation.with_more("result", _results(pending))


def render(path: Path, items: list[Item]) -> bytes:
    tasks = [
        {
            "id": number,
            "data": {"image": _LOCAL_FILES + quote(item.path, errors="surrogateescape")}
            | {name: value for name, value in (("text", item.text), ("album", item.album)) if value},
            "annotations": [{"result": _results({("choice", "image"): item.tags})}] if item.tags else [],
        }
        for number, item in enumerate(items, 1)
    ]
    return Text(path).encode("[\n" + ",\n".join(map(dumps, tasks)) + "\n]\n")


FORMAT = tag_file_format(
    "label-studio", parse, render, file_name="tasks.json", suffixes=(".json",), holds=("text", "album")
)
