"""Pascal VOC: an XML file for each image, whose tags are the names of its objects."""

from pathlib import Path

from tagfix.collection import Collection, Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.base import Format
from tagfix.formats.beside import Sidecars, list_both, pair_across_folders
from tagfix.formats.disk import Listing, head_of
from tagfix.formats.splice.xml_text import decode_xml, parse_xml
from tagfix.formats.tagfile import merged
from tagfix.progress import Progress


def recognises(images: Listing, files: Listing) -> bool:
    paired = list(pair_across_folders(images, files, ".xml").values())
    return any("<annotation" in head_of(files.folder / found[0]) for found in paired[:5])


def read(source: Source, progress: Progress) -> Collection:
    def parse(path: Path, data: bytes) -> Item:
        root = parse_xml(decode_xml(path, data, source.options.encoding))
        if root.local != "annotation":
            raise TagfixError(f"{path}: is not a Pascal VOC annotation; move it elsewhere")
        # Only direct children: a person's `part`, such as a hand, has a name too.
        return Item("", tuple(filter(None, (found.text_of("name") for found in root.all("object")))))

    sidecars = Sidecars(*list_both(source, progress), ".xml", pair_across_folders)
    items = [
        merged(image, entries)
        for image, entries in sidecars.read(parse, progress)
        if not image.rpartition("/")[0].rpartition("/")[2].startswith("Segmentation")  # masks, not photos
    ]
    return sidecars.collection(source, items)


FORMAT = Format(name="voc", read=read, other_data=lambda collection: ["the boxes"])
