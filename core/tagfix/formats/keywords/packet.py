"""The keywords and the text in an XMP packet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tagfix.collection import Keyword
from tagfix.errors import TagfixError
from tagfix.formats.common.spelling import plain_tag
from tagfix.formats.keywords.caption import Caption
from tagfix.formats.keywords.faces import face_names, renamed_faces
from tagfix.formats.keywords.hierarchy import Metadata, Pieces, Revision, spelled_parts, split_keyword
from tagfix.formats.keywords.repeated_fields import revised_copy
from tagfix.formats.keywords.xmp_field import Field, bag
from tagfix.formats.syntax.text import Splice, Text, spliced
from tagfix.formats.syntax.xml_text import UNWRITABLE, Element, escaped, parse_xml

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DC = "http://purl.org/dc/elements/1.1/"
_LIGHTROOM = "http://ns.adobe.com/lightroom/1.0/"
_ACDSEE = "http://ns.acdsee.com/iptc/1.0/"
_WINDOWS = "http://ns.microsoft.com/photo/1.0/"
_SUBJECT = (_DC, "subject")
_SEPARATORS = {
    _SUBJECT: "",
    (_ACDSEE, "keywords"): "",
    (_LIGHTROOM, "hierarchicalSubject"): "|",
    ("http://ns.iview-multimedia.com/mediapro/1.0/", "CatalogSets"): "|",
    ("http://www.digikam.org/ns/1.0/", "TagsList"): "/",
    (_WINDOWS, "LastKeywordXMP"): "/",
    (_WINDOWS, "LastKeywordIPTC"): "/",
}
"""The fields that hold keywords, with what parts the levels of a path. A flat field has nothing."""
_CODECS = {"<".encode(codec): codec for codec in ("utf-32-be", "utf-32-le", "utf-16-be", "utf-16-le")}
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_RDF}">
  <rdf:Description rdf:about="">{{}}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
"""


class Packet:
    def __init__(self, text: Text, is_embedded: bool = False) -> None:
        self.text, self._is_embedded = text, is_embedded
        root = parse_xml(text)
        found = [root] if root.local == "RDF" else list(root.descendants("RDF"))
        if not found:
            raise TagfixError(f"{text.path}: holds no XMP (rdf:RDF); repair or remove it")
        self._rdf = found[0]
        # In a sidecar, an empty list overrules the keywords within the image.
        field_of = partial(Field, text.path, self._rdf.prefix, not is_embedded)
        self.fields: list[Field] = []
        for description in self._rdf.children:
            self.fields += map(field_of, description.children)
            self.fields += [field_of(description, name) for name in description.attributes]
        self._lists = [field for field in self.fields if field.key in _SEPARATORS]
        self.has_paths_throughout = self._is_from_windows()
        """Windows writes `Animals/Dog` even into the fields that others keep flat."""
        flat = [entry for field in self._lists if not self._separator(field) for entry in field.entries]
        barred = [
            split_keyword(entry)
            for field in self._lists
            if _SEPARATORS[field.key] == "|"
            for entry in field.entries
        ]
        # "Music/AC/DC" has two levels where another field spells it "Music|AC/DC".
        self._slashed = {"/".join(keyword): keyword for keyword in barred}
        self._slashed_leaves = [plain_tag(entry) for entry in flat if "/" in entry]
        tree = [
            keyword for field in self._lists if self._separator(field) for keyword in self._keywords(field)
        ]
        self._caption_fields = [
            next((field for field in self.fields if field.key == (_DC, name)), None)
            for name in Caption._fields
        ]
        self.caption = Caption(
            *("".join(field.entries[:1]).strip() if field else "" for field in self._caption_fields)
        )
        alone = [
            "|".join(self._keywords(field)[0]) if self._separator(field) else field.entries[0]
            for field in self._lists
            if len(field.entries) == 1
        ]
        self.entries = list(dict.fromkeys(entry for field in self._lists for entry in field.entries))
        """As they are written."""
        spelled, faces = spelled_parts(self.entries), face_names(self.fields)
        # A sidecar that holds nothing at all is how tagfix 1 wrote that an image has lost its last keyword.
        has_field = bool(self._lists) or text.content == _EMPTY.format("")
        self.metadata = Metadata(flat, tree, self.caption.text, alone, spelled, faces, has_field)

    @classmethod
    def embedded(cls, path: Path, data: bytes) -> "Packet":
        """Within an image, a packet's first character shows its encoding."""
        codec = next((codec for start, codec in _CODECS.items() if data.startswith(start)), "utf-8")
        try:
            return cls(Text(path, data.decode(codec).strip("\0\ufeff"), codec), is_embedded=True)
        except UnicodeError as error:
            raise TagfixError(
                f"{path}: its XMP is not valid {codec.upper()}; save its keywords again"
            ) from error

    @classmethod
    def new(cls, path: Path, description: str = "") -> "Packet":
        markup = ""
        if description := UNWRITABLE.sub("", description):
            item = f'<rdf:li xml:lang="x-default">{escaped(description)}</rdf:li>'
            markup = f'\n   <dc:description xmlns:dc="{_DC}"><rdf:Alt>{item}</rdf:Alt></dc:description>'
        return cls(Text(path, _EMPTY.format(markup)))

    def with_keyword_field(self) -> "Packet":
        """An empty list says that the image has no keywords, whatever its file holds."""
        empty = ("dc", _DC, "subject", f"<{self._rdf.prefix}Bag/>")
        return self if self._lists else self._spliced(list(self._added([empty])))

    def _is_from_windows(self) -> bool:
        nested = [field for field in self._lists if _SEPARATORS[field.key]]
        subjects = {entry for field in self._lists if field.key == _SUBJECT for entry in field.entries}
        copies = {entry for field in nested for entry in field.entries}
        return (
            all(field.key[0] == _WINDOWS for field in nested)
            and bool(subjects & copies)
            and not any(entry.rpartition("/")[2] in subjects for entry in copies - subjects)
        )

    def _separator(self, field: Field) -> str:
        return "/" if self.has_paths_throughout else _SEPARATORS[field.key]

    def _keywords(self, field: Field) -> list[Keyword]:
        return list(map(self._by_slashes if self._separator(field) == "/" else split_keyword, field.entries))

    def _by_slashes(self, entry: str) -> Keyword:
        entry = plain_tag(entry)
        if entry in self._slashed:
            return self._slashed[entry]
        for leaf in self._slashed_leaves:
            if entry == leaf:
                return (leaf,)
            if entry.endswith("/" + leaf):
                return (*split_keyword(entry[: -len(leaf) - 1], "/"), leaf)
        return split_keyword(entry, "/")

    def separated(self, pieces: Pieces) -> "Packet":
        """The packet with an entry for each keyword, where one entry held several."""
        splices: list[Splice] = []
        for field in self._lists:
            separator = self._separator(field)
            entries = list(map("|".join, self._keywords(field))) if separator else field.entries
            joined = {index: parts for index, parts in enumerate(map(pieces, entries)) if len(parts) > 1}
            parted = [
                (separator or "|").join(split_keyword(part)) for parts in joined.values() for part in parts
            ]
            if joined:
                splices += field.with_entries(dict.fromkeys(joined), list(dict.fromkeys(parted)))
        return self._spliced(splices)

    def revised(self, revision: Revision, caption: Caption) -> bytes:
        """`caption` is the file's old one, which may be in IPTC alone."""
        packet = self._with_keywords(revision)
        if revision.reorders or not packet._is_in_order(revision):
            packet = packet._sorted(revision)
        if not packet._is_in_order(revision):
            packet = packet._with_every_leaf(revision)._sorted(revision)
        if revision.faces:
            packet = packet._spliced(list(renamed_faces(packet.fields, revision)))
        if revision.text is not None:
            packet = packet._with_caption(caption.holding(revision.text))
        return self.text.encode(packet.text.content)

    def _spliced(self, splices: Sequence[Splice]) -> "Packet":
        content = spliced(self.text.content, splices)
        return Packet(replace(self.text, content=content), self._is_embedded) if splices else self

    def _is_in_order(self, revision: Revision) -> bool:
        """Other keywords may follow in the image's IPTC data."""
        return self.metadata.keywords == revision.final[: len(self.metadata.keywords)]

    def _with_every_leaf(self, revision: Revision) -> "Packet":
        """The first flat field gives the order, and a keyword that it lacks comes last."""
        for field in self._lists:
            if not self._separator(field) and field.is_list:
                held = self._keywords(field)
                lacking = dict.fromkeys(
                    k[-1:] for k in revision.final if k not in held and k[-1:] not in held
                )
                return self._spliced(list(field.with_paths("", {}, list(map(revision.spelled, lacking)))))
        return self

    def _sorted(self, revision: Revision) -> "Packet":
        splices = []
        for field in self._lists:
            items = field.items
            for item, place in zip(items, revision.sorted_places(self._keywords(field)), strict=False):
                splices.append(
                    (item.start, item.end, self.text.content[items[place].start : items[place].end])
                )
        return self._spliced(splices)

    def _with_caption(self, caption: Caption) -> "Packet":
        """Only the first language changes."""
        splices, new_fields, rdf = [], [], self._rdf.prefix
        for name, field, old, new in zip(
            Caption._fields, self._caption_fields, self.caption, caption, strict=True
        ):
            markup = f'<{rdf}Alt><{rdf}li xml:lang="x-default">{escaped(new)}</{rdf}li></{rdf}Alt>'
            if new == old:
                continue
            if not field:
                new_fields.append(("dc", _DC, name, markup))
            elif field.attribute:
                splices.append(field.with_value(new))
            elif new:
                splices.append(
                    field.items[0].holding(escaped(new)) if field.items else field.element.holding(markup)
                )
            else:
                splices.append(field.element.removed())
        return self._spliced([*splices, *self._added(new_fields)])

    def _with_keywords(self, revision: Revision) -> "Packet":
        splices: list[Splice] = []
        for field in self._lists:
            revise = revision.of_tree if self._separator(field) else revision.of_flat
            splices += field.with_paths(self._separator(field) or "|", *revise(self._keywords(field)))
        for field in self.fields:
            splices += revised_copy(field, revision)

        new_fields = []
        if all(field.key != _SUBJECT for field in self._lists):
            new_fields.append(("dc", _DC, "subject", [leaf for (leaf,) in revision.of_flat([])[1]]))
        slash_in_parent = any("/" in part for keyword in revision.fresh for part in keyword[:-1])
        separators = {self._separator(field) for field in self._lists}
        if revision.needs_tree and "|" not in separators and ("/" not in separators or slash_in_parent):
            new_fields.append(
                ("lr", _LIGHTROOM, "hierarchicalSubject", list(map("|".join, revision.of_tree([])[1])))
            )
        lead = self._holder.inner_lead
        bags = [
            (prefix, namespace, local, bag(self._rdf.prefix, entries, lead and lead + " ") + lead)
            for prefix, namespace, local, entries in new_fields
            if entries
        ]
        return self._spliced([*splices, *self._added(bags)])

    @property
    def _holder(self) -> Element:
        return self._rdf.children[0] if self._rdf.children else self._rdf

    def _added(self, fields: Sequence[tuple[str, str, str, str]]) -> Iterator[Splice]:
        holder, markups = self._holder, []
        for prefix, namespace, local, inner in fields:
            declaration = (
                "" if holder.namespaces.get(prefix) == namespace else f' xmlns:{prefix}="{namespace}"'
            )
            markups.append(f"<{prefix}:{local}{declaration}>{inner}</{prefix}:{local}>")
        if markups and holder is self._rdf:
            rdf = holder.prefix
            markups = [f'<{rdf}Description {rdf}about="">{"".join(markups)}</{rdf}Description>']
        yield holder.extended(markups)
