"""CVAT for images 1.1: the tags are `image/tag[@label]`."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path

from tagfix.collection import Collection, Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import is_file
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit, WritePlan
from tagfix.formats.common.format import Edits, decided_items, file_write
from tagfix.formats.common.image_paths import is_outside
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.syntax.tag_lists import outcome, sorted_places
from tagfix.formats.syntax.text import Splice, Text, spliced
from tagfix.formats.syntax.xml_text import Element, decode_xml, escaped, parse_xml
from tagfix.wording import counted, some_of

_IMAGES = "images"


def parse(source: Source, data: bytes) -> Document:
    text = decode_xml(source.path, data, source.options.encoding)
    root = parse_xml(text)
    images = root.all("image")
    if root.local != "annotations" or (root.all("track") and not images):
        raise TagfixError(
            f"{source.path}: is not in the format 'CVAT for images 1.1'; export it again as that"
        )
    for image in images:
        if not image.attributes.get("name", "").strip():
            raise text.error(image.start, "an image has no name; give it the name of its file")
    subsets = [image.attributes.get("subset", "").strip() for image in images]
    names = _paths(source, [image.attributes["name"] for image in images], subsets)
    entries = [
        Item(name, tuple(filter(None, map(_label, image.all("tag")))))
        for name, image in zip(names, images, strict=True)
    ]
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

    def reordered(edits: Mapping[int, Edit]) -> bytes:
        splices = []
        for index, edit in edits.items():
            tags = images[index].all("tag")
            for tag, place in zip(tags, sorted_places(list(map(_label, tags)), edit), strict=True):
                splices.append((tag.start, tag.end, text.content[tags[place].start : tags[place].end]))
        return text.encode(spliced(text.content, splices))

    def only(kept: Set[int]) -> bytes:
        gone = (image.removed() for index, image in enumerate(images) if index not in kept)
        return text.encode(spliced(text.content, gone))

    def undeclared(gone: Set[str]) -> bytes:
        unused = set(gone).difference(_label(shape) for image in images for shape in image.children)
        labels = (label for meta in root.all("meta") for label in meta.descendants("label"))
        splices = (label.removed() for label in labels if label.text_of("name") in unused)
        return text.encode(spliced(text.content, splices))

    notes = [f"only tags are read, not the labels of shapes ({', '.join(shapes)})"] if shapes else []
    other_data = ["the task's settings", *(f"each {shape}" for shape in shapes)]
    splits = [(name, subset.lower()) for name, subset in zip(names, subsets, strict=True) if subset]
    return Document(
        entries,
        edited,
        notes,
        other_data,
        only=only,
        reordered=reordered,
        splits=splits,
        undeclared=undeclared,
    )


def _paths(source: Source, names: list[str], subsets: list[str]) -> list[str]:
    """A project keeps the images of a subset in `images/SUBSET`, and each subset may use the same names."""
    home = Path(source.options.images or source.path.parent)
    plain = {
        subset for subset in subsets if subset and subset.isprintable() and not set(subset) & set("/\\:")
    }
    for start in (f"{_IMAGES}/", ""):
        pairs = list(zip(subsets, names, strict=True))
        paths = [f"{start}{subset}/{name}" if subset in plain else name for subset, name in pairs]
        found = (
            is_file(home / path)
            for path, subset in zip(paths[:100], subsets, strict=False)
            if subset in plain
        )
        if any(found) and len(plain) > 1:
            return paths
    return paths if len(set(paths)) > len(set(names)) else names


def _label(tag: Element) -> str | None:
    label = tag.attributes.get("label", "")
    return label if label.strip() else None


def _edit(image: Element, edit: Edit) -> Iterator[Splice]:
    tags = image.all("tag")
    replacements, added = outcome([_label(tag) for tag in tags], edit)
    for index, new in replacements.items():
        yield tags[index].with_attribute("label", new) if new else tags[index].removed()
    yield image.extended([_tag(label) for label in added])


def _tag(label: str) -> str:
    return f'<tag label="{escaped(label)}" source="manual"></tag>'


def _declaration(label: str) -> str:
    return f"<label><name>{escaped(label)}</name><type>tag</type><attributes></attributes></label>"


def create(collection: Collection, edits: Edits, target: Path) -> WritePlan:
    """FiftyOne's reader needs each image's size."""
    items = decided_items(collection, edits)
    sizes = [_size(collection.root, item.path) for item in items]
    unknown = [item.path for item, size in zip(items, sizes, strict=True) if not size]
    warning = (
        f"The size of {counted(len(unknown), 'image')} could not be read, and FiftyOne refuses a CVAT file "
        f"that lacks it: {some_of(unknown)}."
    )
    return WritePlan(
        [file_write(target, _render(target, items, sizes))], warnings=[warning] if unknown else []
    )


def _size(root: Path, image: str) -> tuple[int, int] | None:
    """As CVAT shows the image, which is upright."""
    from tagfix.images import image_size

    return None if is_outside(image) or not is_file(root / image) else image_size(root / image)


def _render(path: Path, items: list[Item], sizes: Sequence[tuple[int, int] | None]) -> bytes:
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
    for index, (item, size) in enumerate(zip(items, sizes, strict=True)):
        measures = f' width="{size[0]}" height="{size[1]}"' if size else ""
        lines.append(f'  <image id="{index}" name="{escaped(item.path)}"{measures}>')
        lines += [*("    " + _tag(tag) for tag in item.tags), "  </image>"]
    return Text(path).encode("\n".join([*lines, "</annotations>\n"]))


FORMAT = replace(
    tag_file_format("cvat", parse, file_name="annotations.xml", suffixes=(".xml",), edits=True),
    create=create,
    image_folder=_IMAGES,
)
