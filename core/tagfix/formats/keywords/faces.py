"""The names of face regions. A photo program makes a keyword of each, so they follow their keywords."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tagfix.formats.common.spelling import plain_tag
from tagfix.formats.keywords.hierarchy import Revision
from tagfix.formats.keywords.xmp_field import Field
from tagfix.formats.syntax.text import Splice
from tagfix.formats.syntax.xml_text import Element

_PEOPLE = "PersonInImage"
_NAME_WITHIN = {
    ("http://www.metadataworkinggroup.com/schemas/regions/", "Regions"): "Name",
    ("http://ns.acdsee.com/regions/", "Regions"): "Name",
    ("http://ns.microsoft.com/photo/1.2/", "RegionInfo"): "PersonDisplayName",
    ("http://iptc.org/std/Iptc4xmpExt/2008-02-29/", _PEOPLE): _PEOPLE,
}


def face_names(fields: Iterable[Field]) -> list[str]:
    return [plain_tag(name) for holder in _holders(fields) for name in holder.entries]


def renamed_faces(fields: Iterable[Field], revision: Revision) -> Iterator[Splice]:
    """A region that loses its name stays, as a face that nobody has named."""
    for holder in _holders(fields):
        names = [plain_tag(name) for name in holder.entries]
        new = [revision.spelled((revision.faces.get(name, name),))[0] for name in names]
        replacements = {
            index: None if new[index] in new[:index] else new[index] or None
            for index, name in enumerate(names)
            if name in revision.faces or new[index] in new[:index]
        }
        if holder.is_list:
            yield from holder.with_entries(replacements, [])
        elif replacements:
            yield holder.with_value(new[0])


def _holders(fields: Iterable[Field]) -> Iterator[Field]:
    """The properties with names, which may be elements or attributes at any depth."""
    for field in fields:
        if (local := _NAME_WITHIN.get(field.key)) == _PEOPLE:
            yield field
        elif local and not field.attribute:
            yield from _within(field, field.element, (local, _PEOPLE))


def _within(field: Field, element: Element, names: tuple[str, ...]) -> Iterator[Field]:
    for name in element.attributes:
        if name.rpartition(":")[2] in names:
            yield replace(field, element=element, attribute=name)
    for child in element.children:
        if child.local in names:
            yield replace(field, element=child)
        else:
            yield from _within(field, child, names)
