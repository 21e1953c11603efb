"""What `exiftool -json` prints for a folder: a list with an object for each image."""

from collections.abc import Mapping, Set

from tagfix.collection import Source
from tagfix.errors import TagfixError
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.json_sidecars.conventions import EXIFTOOL_FILE, Conventions
from tagfix.formats.syntax.json_text import Node, load
from tagfix.formats.syntax.text import decode, spliced


def parse(source: Source, data: bytes) -> Document:
    text = decode(source.path, data, source.options.encoding)
    loaded = load(text)
    if not isinstance(loaded, list) or not all(
        isinstance(record, dict) and isinstance(record.get(EXIFTOOL_FILE), str) for record in loaded
    ):
        raise TagfixError(f"{source.path}: is no list of objects with {EXIFTOOL_FILE}; check --input-format")
    places = [place for place, record in enumerate(loaded) if is_image(record[EXIFTOOL_FILE])]
    records = [loaded[place] for place in places]
    conventions = Conventions(source, records)

    def edited(edits: Mapping[int, Edit]) -> bytes:
        nodes, splices = Node.whole(text.content, loaded).children, []
        for index, edit in edits.items():
            node = nodes[places[index]]
            new = conventions.of(node.value).edited(text.content[node.start : node.end], edit)
            splices.append((node.start, node.end, new))
        return text.encode(spliced(text.content, splices))

    def only(kept: Set[int]) -> bytes:
        splice = Node.whole(text.content, loaded).with_only({places[index] for index in kept})
        return text.encode(spliced(text.content, [splice]))

    return Document(
        [conventions.of(record).item(record[EXIFTOOL_FILE], record) for record in records],
        edited,
        other_data=["the other fields"],
        only=only,
        captioned=lambda texts: edited({index: Edit(text=new) for index, new in texts.items()}),
    )


FORMAT = tag_file_format("exiftool", parse, file_name="exiftool.json", suffixes=(".json",), edits=True)
