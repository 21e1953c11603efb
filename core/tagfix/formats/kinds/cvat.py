"""CVAT for images 1.1: the tags are `image/tag[@label]`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from tagfix.collection import Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.edits import Edit
from tagfix.formats.splice.taglists import outcome
from tagfix.formats.splice.xml_text import Element, decode_xml, escaped, parse_xml
from tagfix.formats.tagfile import Document, tag_file_format
from tagfix.formats.text import Splice, Text, spliced


def parse(source: Source, data: bytes) -> Document:
    text = decode_xml(source.path, data, source.options.encoding)
    root = parse_xml(text)
    images = root.all("image")
    if root.local != "annotations" or (root.all("track") and not images):
        raise TagfixError(
            f"{source.path}: is not in the format 'CVAT for images 1.1'; export it again as that"
        )
    entries = []
    for image in images:
        if not image.attributes.get("name", "").strip():
            raise text.error(image.start, "an image has no name; give it the name of its file")
        entries.append(Item(image.attributes["name"], tuple(filter(None, map(_label, image.all("tag"))))))
    shapes = sorted({child.local for image in images for child in image.children} - {"tag"})

    def edited(edits: Mapping[int, Edit]) -> bytes:
        splices = [splice for index, edit in edits.items() for splice in _edit(images[index], edit)]
        # CVAT refuses a tag whose label the task does not declare.
        used = dict.fromkeys(tag for edit in edits.values() for tag in (*edit.add, *edit.rename.values()))
        for labels in (labels for meta in root.all("meta") for labels in meta.descendants("labels")):
            declared = {label.text_of("name") for label in labels.all("label")}
            splices.append(
                labels.extended([_declaration(tag) for tag in used if tag.strip() not in declared])
            )
        return text.encode(spliced(text.content, splices))

    notes = [f"only tags are read, not the labels of shapes ({', '.join(shapes)})"] if shapes else []
    return Document(entries, edited, notes, ["the task's settings", *(f"each {shape}" for shape in shapes)])


def _label(tag: Element) -> str | None:
    label = tag.attributes.get("label", "")
    return label if label.strip() else None


def _edit(image: Element, edit: Edit) -> Iterator[Splice]:
    tags = image.all("tag")
    fates, added = outcome([_label(tag) for tag in tags], edit)
    for index, new in fates.items():
        yield tags[index].with_attribute("label", new) if new else tags[index].removed()
    yield image.extended([_tag(label) for label in added])


def _tag(label: str) -> str:
    return f'<tag label="{escaped(label)}" source="manual"></tag>'


def _declaration(label: str) -> str:
    return f"<label><name>{escaped(label)}</name><type>tag</type><attributes></attributes></label>"


def render(path: Path, items: list[Item]) -> bytes:
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        "<annotations>",
        "  <version>1.1</version>",
        "  <meta>",
    ]
    lines += [
        "    <task>",
        f"      <size>{len(items)}</size>",
        "      <mode>annotation</mode>",
        "      <labels>",
    ]
    lines += ["        " + _declaration(tag) for tag in sorted({tag for item in items for tag in item.tags})]
    lines += ["      </labels>", "    </task>", "  </meta>"]
    for index, item in enumerate(items):
        lines.append(f'  <image id="{index}" name="{escaped(item.path)}">')
        lines += [*("    " + _tag(tag) for tag in item.tags), "  </image>"]
    return Text(path).encode("\n".join([*lines, "</annotations>\n"]))


FORMAT = tag_file_format("cvat", parse, render, file_name="annotations.xml", suffixes=(".xml",))
