"""Google Takeout's photos: the people are the tags, and the description is the text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from tagfix.collection import Collection, Source
from tagfix.formats.common.disk import Listing, folded, head_of
from tagfix.formats.common.format import Format
from tagfix.formats.common.per_image import Sidecars, list_both
from tagfix.formats.common.suffixes import suffix_of
from tagfix.formats.common.tag_file import merged
from tagfix.formats.json_sidecars.json_files import EXTENSION, parse
from tagfix.formats.json_sidecars.tag_fields import TagFields
from tagfix.formats.syntax.cells import CellStyle
from tagfix.progress import Progress

_INFIX = ".supplemental-metadata"
_LONGEST_STEM = 46
_COPY = r"(?P<copy>\(\d+\))?(?P<suffix>\.[^.]*)"
_NUMBERED = re.compile(r"(?P<stem>.*?)" + _COPY, re.DOTALL)
_EDITED = re.compile(r"(?P<stem>.+)-[^\W\d_][^-\d().]*" + _COPY, re.DOTALL)
"""`a-edited.jpg`, with that word in the language of the account."""
_FIELDS = TagFields(("people", "tags"), "description", CellStyle(","))


def _pair(images: Listing, files: Listing, extension: str) -> dict[str, list[str]]:
    """Google cuts long names short, and the second `a.jpg` is `a(1).jpg`, with `a.jpg(1).json`."""
    known = {folded(name): name for name in files.other_files if name.lower().endswith(extension)}
    suffixes = sorted(set(map(suffix_of, images.image_files))) if known else []
    paired = {}
    for image in images.images if known else ():
        folder, slash, name = image.rpartition("/")
        names = (
            folded(f"{folder}{slash}{(original + infix)[:length]}{copy}{extension}")
            for original, copy in _originals(name, suffixes)
            for infix in (_INFIX, "")
            for length in (None, _LONGEST_STEM)
        )
        if found := next(filter(known.__contains__, names), None):
            paired[image] = [known[found]]
    return paired


def _originals(name: str, suffixes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The names that a photo may have had, each with its number. An edited HEIC file is a JPEG."""
    yield name, ""
    if parts := _NUMBERED.fullmatch(name):
        yield parts["stem"] + parts["suffix"], parts["copy"] or ""
    if parts := _EDITED.fullmatch(name):
        yield from ((parts["stem"] + suffix, parts["copy"] or "") for suffix in (parts["suffix"], *suffixes))


def recognises(images: Listing, files: Listing) -> bool:
    names = [found[0] for found in _pair(images, files, EXTENSION).values()][:5]
    return any(_INFIX in name or '"photoTakenTime"' in head_of(files.folder / name) for name in names)


def _read(source: Source, progress: Progress) -> Collection:
    sidecars, items = Sidecars(*list_both(source, progress), EXTENSION, _pair), []
    for image, records in sidecars.read(partial(parse, source.options.encoding), progress):
        if not any(record.fields.get("trashed") is True for record in records):
            items.append(merged(image, [_FIELDS.item("", record.fields) for record in records]))
    collection = sidecars.collection(source, items)
    # An edited photo shares the original's file, which matters only where tags are written.
    return replace(
        collection, problems=[p for p in collection.problems if len(sidecars.owners.get(p.path, ())) < 2]
    )


FORMAT = Format(name="takeout", read=_read, other_data=lambda _: ["the other fields of the JSON files"])
