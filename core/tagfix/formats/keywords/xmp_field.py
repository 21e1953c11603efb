"""One property of an XMP packet, and the splices that change it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tagfix.collection import Keyword
from tagfix.errors import TagfixError
from tagfix.formats.syntax.text import Splice
from tagfix.formats.syntax.xml_text import Element, escaped


@dataclass
class Field:
    path: Path
    rdf: str
    """RDF's prefix in the packet, with its colon."""
    stays_when_empty: bool
    element: Element
    """The property, or else the description that has it as an attribute."""
    attribute: str | None = None

    def __post_init__(self) -> None:
        namespace, local = self.element.expanded(self.attribute or self.element.name)
        self.key = namespace.rstrip("/") + "/", local  # Windows leaves the last slash out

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

    def with_value(self, value: str) -> Splice:
        if self.attribute:
            return self.element.with_attribute(self.attribute, value)
        return self.element.holding(escaped(value)) if value else self.element.removed()

    def with_paths(
        self, separator: str, replacements: Mapping[int, Keyword | None], appended: Sequence[Keyword]
    ) -> Iterator[Splice]:
        """Without a separator, only the leaves are written."""

        def spelled(keyword: Keyword) -> str:
            return separator.join(keyword) if separator else keyword[-1]

        new = {index: spelled(keyword) if keyword else None for index, keyword in replacements.items()}
        return self.with_entries(new, list(map(spelled, appended)))

    def with_entries(
        self, replacements: Mapping[int, str | None], appended: Sequence[str]
    ) -> Iterator[Splice]:
        if not replacements and not appended:
            return
        entries = [new for index, old in enumerate(self.entries) if (new := replacements.get(index, old))]
        entries += appended
        if self.attribute:
            if len(entries) > 1:
                raise TagfixError(f"{self.path}: {self.attribute} is not a list; save its keywords again")
            yield self.with_value("".join(entries))
        elif not entries and not self.stays_when_empty:
            yield self.element.removed()
        elif not self.is_list:
            yield self.element.holding(bag(self.rdf, entries, ""))
        elif not entries:  # ExifTool reads the white space in an empty list as a keyword
            holder = self.element.children[0]
            yield holder.start, holder.end, f"<{holder.name}/>"
        else:
            items, holder = self.items, self.element.children[0]
            for index, new in replacements.items():
                yield items[index].holding(escaped(new)) if new else items[index].removed()
            yield holder.extended(
                [f"<{holder.prefix}li>{escaped(new)}</{holder.prefix}li>" for new in appended]
            )


def bag(rdf: str, entries: Sequence[str], lead: str) -> str:
    deeper = lead and lead + " "
    items = "".join(f"{deeper}<{rdf}li>{escaped(entry)}</{rdf}li>" for entry in entries)
    return f"{lead}<{rdf}Bag>{items}{lead}</{rdf}Bag>"
