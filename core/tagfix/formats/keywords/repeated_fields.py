"""XMP fields that repeat the keywords. They may be stale or hold more, so they are changed but not read."""

from collections.abc import Iterator
from pathlib import Path

from tagfix.collection import Keyword
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.spelling import plain_tag
from tagfix.formats.keywords.hierarchy import Revision, split_keyword
from tagfix.formats.keywords.xmp_field import Field
from tagfix.formats.syntax.tag_lists import edit_tokens, split_tokens, usual_gap
from tagfix.formats.syntax.text import Splice, Text
from tagfix.formats.syntax.xml_text import Element, escaped, parse_xml

_SEPARATORS = {
    ("http://ns.adobe.com/lightroom/1.0/", "weightedFlatSubject"): "",
    ("http://ns.adobe.com/pdf/1.3/", "Keywords"): "",
    ("http://ns.adobe.com/xap/1.0/", "Keywords"): "",
    ("http://ns.microsoft.com/expressionmedia/1.0/", "CatalogSets"): "|",
}
_ACDSEE = ("http://ns.acdsee.com/iptc/1.0/", "categories")
_MWG = ("http://www.metadataworkinggroup.com/schemas/keywords/", "Keywords")

Tree = dict[Keyword, bool]
"""Every node, and whether it is assigned to the image."""


def revised_copy(field: Field, revision: Revision) -> Iterator[Splice]:
    if field.key in _SEPARATORS and field.is_list:
        yield from field.with_paths(
            _SEPARATORS[field.key], *revision.of_copy(list(map(split_keyword, field.entries)))
        )
    elif field.key in _SEPARATORS and field.entries:
        yield from _revised_joined(field, revision)
    elif field.key == _ACDSEE and field.entries and not field.is_list:
        tree = _read_categories(field.path, field.entries[0])
        if (new := _revised_tree(tree, revision)) != tree:
            yield field.with_value(_as_categories(new))
    elif field.key == _MWG:
        for hierarchy in field.element.descendants("Hierarchy"):
            tree = _read_mwg(hierarchy)
            if (new := _revised_tree(tree, revision)) != tree:
                markup = _as_mwg(new, hierarchy.prefix, field.rdf)
                yield hierarchy.holding(markup) if new else field.element.removed()


def _revised_joined(field: Field, revision: Revision) -> Iterator[Splice]:
    value = field.entries[0]
    separator = ";" if ";" in value else ","
    tokens = split_tokens(value, separator)
    entries = [token.tag or "" for token in tokens]
    replacements, appended = revision.of_copy([(plain_tag(entry),) for entry in entries])
    if replacements or appended:
        edit = Edit(
            add=tuple(keyword[-1] for keyword in appended),
            remove=tuple(entries[index] for index, new in replacements.items() if not new),
            rename={entries[index]: new[-1] for index, new in replacements.items() if new},
        )
        yield field.with_value(
            edit_tokens(value, tokens, edit, str, usual_gap(value, tokens, separator + " "))
        )


def _revised_tree(tree: Tree, revision: Revision) -> Tree:
    assigned = [node for node in tree if tree[node]]
    replacements, appended = revision.of_copy([tuple(map(plain_tag, node)) for node in assigned])
    final = [new for index, old in enumerate(assigned) if (new := replacements.get(index, old))] + appended
    needed = {node[:end]: False for node in final for end in range(1, len(node) + 1)}
    gone = {assigned[index][:end] for index in replacements for end in range(1, len(assigned[index]) + 1)}
    kept = {node: False for node in tree if node not in gone}
    ancestors = {node[:end]: False for node in kept for end in range(1, len(node))}
    nodes = needed | kept | ancestors | dict.fromkeys(final, True)
    return {node: nodes[node] for node in tree if node in nodes} | nodes


def _children(tree: Tree, parent: Keyword) -> list[Keyword]:
    return [node for node in tree if node[:-1] == parent]


def _read_categories(path: Path, markup: str) -> Tree:
    def nodes(element: Element, parent: Keyword) -> Iterator[tuple[Keyword, bool]]:
        for child in element.all("Category"):
            yield (node := (*parent, child.text)), child.attributes.get("Assigned") == "1"
            yield from nodes(child, node)

    return dict(nodes(parse_xml(Text(path, markup)), ()))


def _as_categories(tree: Tree, parent: Keyword = ()) -> str:
    markup = "".join(
        f'<Category Assigned="{int(tree[node])}">{escaped(node[-1])}{_as_categories(tree, node)}</Category>'
        for node in _children(tree, parent)
    )
    return markup if parent else f"<Categories>{markup}</Categories>"


def _read_mwg(element: Element, parent: Keyword = ()) -> Tree:
    """A structure may be written as elements or attributes, with or without an `rdf:Description`."""
    tree: Tree = {}
    for item in element.descendants("li"):
        item = next(iter(item.all("Description")), item)
        values = {name.rpartition(":")[2]: value for name, value in item.attributes.items()}
        values |= {child.local: child.text for child in item.children}
        below = _read_mwg(item, node := (*parent, values.get("Keyword", "")))
        tree |= {node: values.get("Applied", str(not below)).strip().lower() == "true"} | below
    return tree


def _as_mwg(tree: Tree, mwg: str, rdf: str, parent: Keyword = ()) -> str:
    """`mwg` and `rdf` are the prefixes, with their colons."""
    items = []
    for node in _children(tree, parent):
        fields = {"Keyword": escaped(node[-1]), "Applied": str(tree[node])}
        if _children(tree, node):
            fields["Children"] = _as_mwg(tree, mwg, rdf, node)
        inner = "".join(f"<{mwg}{name}>{value}</{mwg}{name}>" for name, value in fields.items())
        items.append(f'<{rdf}li {rdf}parseType="Resource">{inner}</{rdf}li>')
    return f"<{rdf}Bag>{''.join(items)}</{rdf}Bag>"
