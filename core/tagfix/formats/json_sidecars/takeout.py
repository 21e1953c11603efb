"""Google Takeout's photos: the people are the tags, and the description is the text."""

import re
from dataclasses import replace
from functools import partial

from tagfix.collection import Collection, Item, Source
from tagfix.formats.common.disk import Listing, folded, head_of
from tagfix.formats.common.format import Format
from tagfix.formats.common.per_image import Sidecars, list_both
from tagfix.formats.common.tag_file import merged
from tagfix.formats.json_sidecars.json_files import EXTENSION, parse
from tagfix.formats.json_sidecars.tag_fields import TagFields
from tagfix.formats.syntax.cells import CellStyle
from tagfix.progress import Progress

_INFIX = ".supplemental-metadata"
_LONGEST_STEM = 46
_NAME = re.compile(r"(?P<stem>.*?)(?:-edited)?(?P<copy>\(\d+\))?(?P<suffix>\.[^.]*)", re.DOTALL)
_FIELDS = [TagFields(key, "description", CellStyle(",")) for key in ("people", "tags")]


def _pair(images: Listing, files: Listing, extension: str) -> dict[str, list[str]]:
    """Google cuts long names short, and the second `a.jpg` is `a(1).jpg`, with `a.jpg(1).json`."""
    known = {folded(name): name for name in files.other_files if name.lower().endswith(extension)}
    paired = {}
    for image in images.images if known else ():
        folder, slash, name = image.rpartition("/")
        parts = _NAME.fullmatch(name)
        originals = [(name, ""), *([(parts["stem"] + parts["suffix"], parts["copy"] or "")] if parts else [])]
        names = (
            folded(f"{folder}{slash}{(original + infix)[:length]}{copy}{extension}")
            for original, copy in originals
            for infix in (_INFIX, "")
            for length in (None, _LONGEST_STEM)
        )
        if found := next(filter(known.__contains__, names), None):
            paired[image] = [known[found]]
    return paired


def recognises(images: Listing, files: Listing) -> bool:
    names = [found[0] for found in _pair(images, files, EXTENSION).values()][:5]
    return any(_INFIX in name or '"photoTakenTime"' in head_of(files.folder / name) for name in names)


def _read(source: Source, progress: Progress) -> Collection:
    sidecars, items = Sidecars(*list_both(source, progress), EXTENSION, _pair), []
    for image, records in sidecars.read(partial(parse, source.options.encoding), progress):
        entries = [
            Item("", key.tags(each.fields), key.text(each.fields)) for each in records for key in _FIELDS
        ]
        items.append(merged(image, entries))
    collection = sidecars.collection(source, items)
    # An edited photo shares the original's file, which matters only where tags are written.
    return replace(
        collection, problems=[p for p in collection.problems if len(sidecars.owners.get(p.path, ())) < 2]
    )


FORMAT = Format(name="takeout", read=_read, other_data=lambda _: ["the other fields of the JSON files"])
