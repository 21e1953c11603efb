"""The keywords and the text in an XMP packet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.formats.keywords.hierarchy import Keyword, Metadata, Revision, split
from tagfix.formats.splice.xml_text import UNWRITABLE, Element, escaped, parse_xml
from tagfix.formats.text import Splice, Text, spliced

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DC = "http://purl.org/dc/elements/1.1/"
_LIGHTROOM = "http://ns.adobe.com/lightroom/1.0/"
_ACDSEE = "http://ns.acdsee.com/iptc/1.0/"
_SUBJECT = (_DC, "subject")
_CATEGORIES = (_ACDSEE, "categories")
_SEPARATORS = {
    _SUBJECT: "",
    (_ACDSEE, "keywords"): "",
    (_LIGHTROOM, "hierarchicalSubject"): "|",
    ("http://ns.iview-multimedia.com/mediapro/1.0/", "CatalogSets"): "|",
    ("http://www.digikam.org/ns/1.0/", "TagsList"): "/",
    ("http://ns.microsoft.com/photo/1.0/", "LastKeywordXMP"): "/",
    ("http://ns.microsoft.com/photo/1.0/", "LastKeywordIPTC"): "/",
}
"""The fields that hold keywords, with what parts the levels of a path. A flat field has nothing."""
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_RDF}">
  <rdf:Description rdf:about="">{{}}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
"""


def _key(element: Element, name: str) -> tuple[str, str]:
    namespace, local = element.expanded(name)
    return namespace.rstrip("/") + "/", local  # Windows leaves the last slash out


@dataclass
class _Field:
    key: tuple[str, str]
    element: Element
    """The property, or else the description that has it as an attribute."""
    attribute: str | None = None

    @property
    def items(self) -> list[Element]:
        return (
            [] if self.attribute else [item for item in self.element.descendants("li") if item.text.strip()]
        )

    @property
    def is_list(self) -> bool:
        return not self.attribute and bool(self.element.children)

    @property
    def entries(self) -> list[str]:
        if self.is_list:
            return [item.text for item in self.items]
        value = self.element.attributes[self.attribute] if self.attribute else self.element.text
        return [value] if value.strip() else []


class Packet:
    def __init__(self, text: Text) -> None:
        self.text = text
        root = parse_xml(text)
        found = [root] if root.local == "RDF" else list(root.descendants("RDF"))
        if not found:
            raise TagfixError(f"{text.path}: holds no XMP (rdf:RDF); repair or remove it")
        self._rdf = found[0]
        self._fields: list[_Field] = []
        for description in self._rdf.children:
            self._fields += [_Field(_key(child, child.name), child) for child in description.children]
            self._fields += [
                _Field(_key(description, name), description, name) for name in description.attributes
            ]
        self._lists = [field for field in self._fields if field.key in _SEPARATORS]
        flat = [entry for field in self._lists if not _SEPARATORS[field.key] for entry in field.entries]
        barred = [
            split(entry) for field in self._lists if _SEPARATORS[field.key] == "|" for entry in field.entries
        ]
        # "Music/AC/DC" has two levels where another field spells it "Music|AC/DC".
        self._slashed = {"/".join(keyword): keyword for keyword in barred}
        self._slashed_leaves = [entry for entry in flat if "/" in entry]
        tree = [
            keyword for field in self._lists if _SEPARATORS[field.key] for keyword in self._keywords(field)
        ]
        sentences = [
            field.entries[0].strip()
            for name in ("title", "description")
            for field in self._fields
            if field.key == (_DC, name) and field.entries
        ]
        self.metadata = Metadata(flat, tree, "\n".join(dict.fromkeys(sentences)))

    @classmethod
    def new(cls, path: Path, description: str = "") -> "Packet":
        markup = ""
        if description := UNWRITABLE.sub("", description):
            item = f'<rdf:li xml:lang="x-default">{escaped(description)}</rdf:li>'
            markup = f'\n   <dc:description xmlns:dc="{_DC}"><rdf:Alt>{item}</rdf:Alt></dc:description>'
        return cls(Text(path, _EMPTY.format(markup)))

    def _keywords(self, field: _Field) -> list[Keyword]:
        return [
            split(entry) if _SEPARATORS[field.key] == "|" else self._by_slashes(entry)
            for entry in field.entries
        ]

    def _by_slashes(self, entry: str) -> Keyword:
        if entry in self._slashed:
            return self._slashed[entry]
        for leaf in self._slashed_leaves:
            if entry == leaf:
                return (leaf,)
            if entry.endswith("/" + leaf):
                return (*split(entry[: -len(leaf) - 1], "/"), leaf)
        return split(entry, "/")

    def revised(self, revision: Revision) -> bytes:
        splices: list[Splice] = []
        for field in self._lists:
            if separator := _SEPARATORS[field.key]:
                paths, appended = revision.of_tree(self._keywords(field))
                fates = {index: separator.join(path) if path else None for index, path in paths.items()}
                splices += self._changed(field, fates, [separator.join(path) for path in appended])
            else:
                splices += self._changed(field, *revision.of_flat(field.entries))
        # digiKam falls back on this field when the others are empty.
        for field in self._fields:
            if field.key == _CATEGORIES and not field.is_list:
                splices.append(_with_value(field, f"<Categories>{_categories(revision.final)}</Categories>"))

        new_fields = []
        if all(field.key != _SUBJECT for field in self._lists):
            new_fields.append(("dc", _DC, "subject", revision.of_flat([])[1]))
        slash_in_parent = any("/" in part for keyword in revision.fresh for part in keyword[:-1])
        separators = {_SEPARATORS[field.key] for field in self._lists}
        if revision.needs_tree and "|" not in separators and ("/" not in separators or slash_in_parent):
            new_fields.append(
                ("lr", _LIGHTROOM, "hierarchicalSubject", list(map("|".join, revision.of_tree([])[1])))
            )
        splices += self._added([field for field in new_fields if field[-1]])
        return self.text.encode(spliced(self.text.content, splices))

    def _changed(
        self, field: _Field, fates: Mapping[int, str | None], appended: Sequence[str]
    ) -> Iterator[Splice]:
        if field.is_list:
            items, bag = field.items, field.element.children[0]
            for index, new in fates.items():
                yield items[index].holding(escaped(new)) if new else items[index].removed()
            yield bag.extended([f"<{bag.prefix}li>{escaped(entry)}</{bag.prefix}li>" for entry in appended])
        elif fates or appended:
            entries = [new for index, old in enumerate(field.entries) if (new := fates.get(index, old))] + [
                *appended
            ]
            if not field.attribute:
                yield field.element.holding(self._bag(entries, ""))
            elif len(entries) > 1:
                raise TagfixError(
                    f"{self.text.path}: {field.attribute} is not a list; save its keywords again"
                )
            else:
                yield _with_value(field, "".join(entries))

    def _bag(self, entries: Sequence[str], lead: str) -> str:
        rdf, deeper = self._rdf.prefix, lead and lead + " "
        items = "".join(f"{deeper}<{rdf}li>{escaped(entry)}</{rdf}li>" for entry in entries)
        return f"{lead}<{rdf}Bag>{items}{lead}</{rdf}Bag>"

    def _added(self, fields: Sequence[tuple[str, str, str, list[str]]]) -> Iterator[Splice]:
        holder = self._rdf.children[0] if self._rdf.children else self._rdf
        lead, markups = holder.inner_lead, []
        for prefix, namespace, local, entries in fields:
            declaration = (
                "" if holder.namespaces.get(prefix) == namespace else f' xmlns:{prefix}="{namespace}"'
            )
            bag = self._bag(entries, lead and lead + " ")
            markups.append(f"<{prefix}:{local}{declaration}>{bag}{lead}</{prefix}:{local}>")
        if markups and holder is self._rdf:
            rdf = holder.prefix
            markups = [f'<{rdf}Description {rdf}about="">{"".join(markups)}</{rdf}Description>']
        yield holder.extended(markups)


def _with_value(field: _Field, value: str) -> Splice:
    element = field.element
    return (
        element.with_attribute(field.attribute, value) if field.attribute else element.holding(escaped(value))
    )


def _categories(keywords: Sequence[Keyword]) -> str:
    below: dict[str, list[Keyword]] = {}
    for keyword in keywords:
        below.setdefault(keyword[0], []).append(keyword[1:])
    return "".join(
        f'<Category Assigned="{int(() in rests)}">{escaped(name)}'
        f"{_categories([*filter(None, rests)])}</Category>"
        for name, rests in below.items()
    )
