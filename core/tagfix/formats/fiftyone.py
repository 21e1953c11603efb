"""FiftyOne's `labels.json`: a label is a name, an index into `classes`, an object or null."""

from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from tagfix.collection import Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.document import Document, placeholder
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.suffixes import short_names
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.syntax.json_text import Node, dumps, load, tag_from
from tagfix.formats.syntax.tag_lists import Token, edit_tokens
from tagfix.formats.syntax.text import Splice, Text, decode, spliced


def parse(source: Source, data: bytes) -> Document:
    path = source.path
    text = decode(path, data, source.options.encoding)
    loaded = load(text)
    if not isinstance(loaded, dict) or not isinstance(labels := loaded.get("labels"), dict):
        raise TagfixError(
            f"{path}: has no object 'labels'; export from FiftyOne as an image classification dataset"
        )
    classes = (
        [tag_from(name) for name in loaded["classes"]] if isinstance(loaded.get("classes"), list) else []
    )

    def tag_of(value: Any) -> str | None:
        label = value.get("label", value) if isinstance(value, dict) else value
        if isinstance(label, dict | list):
            raise TagfixError(
                f"{path}: {dumps(label)[:60]} is not a label; give a name or an index into 'classes'"
            )
        if classes and type(label) in (int, float):
            if label not in range(len(classes)):
                raise TagfixError(
                    f"{path}: 'classes' has no entry {label}; correct the label, or add the class"
                )
            return classes[int(label)]
        return tag_from(label)

    lists = [value if isinstance(value, list) else [value] for value in labels.values()]
    entries = [
        Item(key, tuple(filter(None, map(tag_of, found)))) for key, found in zip(labels, lists, strict=True)
    ]
    members = [member for found in lists for member in found if member is not None]
    example = members[0] if members else 0
    as_index = bool(classes) and not isinstance(
        example.get("label") if isinstance(example, dict) else example, str
    )
    as_list = any(isinstance(value, list) for value in labels.values())

    def edited(edits: Mapping[int, Edit]) -> bytes:
        if any(isinstance(member, dict) and "bounding_box" in member for member in members):
            raise TagfixError(
                f"{path}: holds boxes, and a tag has none; export a new table with --out tags.csv"
            )
        used = dict.fromkeys(tag for edit in edits.values() for tag in (*edit.add, *edit.rename.values()))
        new_classes = [tag for tag in used if tag not in classes] if classes else []
        indices = {tag: index for index, tag in enumerate([*classes, *new_classes])}
        root = Node.whole(text.content, loaded)
        # FiftyOne imports single labels or lists, not both.
        to_lists = not as_list and any(len(edit.applied_to(entries[i].tags)) > 1 for i, edit in edits.items())

        def change(node: Node, edit: Edit) -> Splice:
            old = node.value if isinstance(node.value, list) else [node.value]
            renamed = {edit.rename.get(tag_of(member) or ""): member for member in old}

            def spell(tag: str) -> str:
                label, model = indices[tag] if as_index else tag, renamed.get(tag)
                if isinstance(model, dict):  # a rename keeps the confidence and the attributes
                    return dumps(model | {"label": label})
                return dumps({"label": label} if isinstance(example, dict) else label)

            if isinstance(node.value, list):
                return node.edited(edit, spell, tag_of)
            tag = tag_of(node.value)
            inner = edit_tokens(
                text.content, [Token(node.start, node.end, tag)] if tag else [], edit, spell, ", "
            )
            return node.start, node.end, f"[{inner}]" if as_list or to_lists else inner or "null"

        nodes = root.members["labels"].members
        singles = {index: Edit() for index, entry in enumerate(entries) if to_lists and entry.tags}
        splices = [change(nodes[entries[index].path], edit) for index, edit in {**singles, **edits}.items()]
        if new_classes:
            splices.append(root.with_more("classes", new_classes))
        return text.encode(spliced(text.content, splices))

    def only(kept: Set[int]) -> bytes:
        node, names = (
            Node.whole(text.content, loaded).members["labels"],
            {entries[index].path for index in kept},
        )
        places = {place for place, key in enumerate(node.children[::2]) if key.value in names}
        return text.encode(spliced(text.content, [node.with_only(places)]))

    def undeclared(gone: Set[str]) -> bytes:
        nodes = Node.whole(text.content, loaded).members["classes"].children if classes else []
        splices = (
            (node.start, node.end, dumps(placeholder(i)))
            for i, node in enumerate(nodes)
            if classes[i] in gone
        )
        return text.encode(spliced(text.content, splices))

    detailed = any(isinstance(member, dict) and len(member) > 1 for member in members)
    other_data = ["the labels' confidences and attributes"] if detailed else []
    return Document(entries, edited, other_data=other_data, only=only, undeclared=undeclared)


def render(path: Path, items: list[Item]) -> bytes:
    keys = short_names([item.path for item in items])
    classes = sorted({tag for item in items for tag in item.tags})
    labels = ",\n".join(f"    {dumps(keys[item.path])}: {dumps(item.tags)}" for item in items)
    return Text(path).encode(f'{{\n  "classes": {dumps(classes)},\n  "labels": {{\n{labels}\n  }}\n}}\n')


FORMAT = replace(
    tag_file_format("fiftyone", parse, render, file_name="labels.json", suffixes=(".json",)),
    image_folder="data",
)
