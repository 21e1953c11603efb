"""Differences that nobody sees make no other tag. They are dropped in reading, and kept in the files."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from tagfix.collection import Collection
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.format import Edits

_NO_BREAK = str.maketrans("\u00a0\u2007\u202f", "   ")


def plain_tag(tag: str) -> str:
    """A tag with composed accents, without the spaces around it, and with no no-break spaces."""
    return (tag if tag.isascii() else unicodedata.normalize("NFC", tag).translate(_NO_BREAK)).strip()


def usual_spellings(spelled: Iterable[str]) -> dict[str, str]:
    """By their plain names, the tags that the files only spell otherwise. They go on being spelled so."""
    spelled = set(spelled)
    usual = {plain_tag(tag): tag for tag in sorted(spelled) if tag == tag.strip()}
    return {plain: tag for plain, tag in usual.items() if plain not in spelled}


def _plain(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(plain_tag, tags))))


def with_plain_tags(collection: Collection, tags: Iterable[str]) -> Collection:
    """`tags` are all that the collection has."""
    odd = {tag for tag in tags if plain_tag(tag) != tag}
    if not odd:
        return collection
    return replace(
        collection,
        items=[
            item._replace(tags=_plain(item.tags), absent=_plain(item.absent)) for item in collection.items
        ],
        parents={plain_tag(tag): _plain(parents) for tag, parents in collection.parents.items()},
        lines={image: tuple(map(_plain, lines)) for image, lines in collection.lines.items()},
        spelled={item.path: item.tags for item in collection.items if not odd.isdisjoint(item.tags)},
    )


def as_spelled(collection: Collection, edits: Edits) -> tuple[Collection, Edits]:
    """The collection and the edits in the files' own spelling."""
    if not collection.spelled:
        return collection, edits
    items = [item._replace(tags=collection.spelled.get(item.path, item.tags)) for item in collection.items]
    usual = usual_spellings(tag for item in items for tag in (*item.tags, *item.absent))

    def respelled(edit: Edit, tags: tuple[str, ...]) -> Edit:
        held = {tag: plain_tag(tag) for tag in tags}
        renamed = {tag: edit.rename[plain] for tag, plain in held.items() if plain in edit.rename}
        own = {plain: tag for tag, plain in held.items()}

        def spelled(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(own.get(name) or usual.get(name, name) for name in names)

        return replace(
            edit,
            add=spelled(edit.add),
            remove=tuple(tag for tag, plain in held.items() if plain in edit.remove),
            rename=dict(zip(renamed, spelled(tuple(renamed.values())), strict=True)),
            order=spelled(edit.order),
            pinned=spelled(edit.pinned),
            lines=tuple(map(spelled, edit.lines)),
            paths=dict(zip(spelled(tuple(edit.paths)), edit.paths.values(), strict=True)),
        )

    return replace(collection, items=items, spelled={}), {
        item.path: respelled(edits[item.path], item.tags) for item in items if item.path in edits
    }
