"""Plans the changes to a collection's text sidecars, so that it reads back as decided.

How one file reads depends on all the others, so all of them are read again before any is written.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from tagfix.collection import Collection
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.captions.file_editing import TagBoundary, edited
from tagfix.formats.captions.kohya import class_tokens
from tagfix.formats.captions.style import Style, find_style
from tagfix.formats.common.edits import Edit, WritePlan
from tagfix.formats.common.format import Edits, check_holds, file_write
from tagfix.formats.common.per_image import Sidecars
from tagfix.formats.syntax.tag_lists import separator_name
from tagfix.formats.syntax.text import Text, decode
from tagfix.wording import counted, some_of

_CANNOT_SEPARATE = (
    "its tags and its caption could not be told apart again; shorten the tag, or set the layout"
)
_TAKEN_FOR_TAGS = "its new caption would be read as tags; word it as a sentence, or give --layout lines"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Captions(Collection):
    """A collection of text sidecars."""

    sidecars: Sidecars
    files: dict[str, list[Text]]
    """By image."""
    style: Style


@dataclass
class _Draft:
    image: str
    old: Text
    edit: Edit
    newline: str
    style: Style
    """The one in which the old file was read."""
    trigger: str

    def __post_init__(self) -> None:
        self.decide(self.edit)

    def decide(self, edit: Edit) -> None:
        self.edit, self.wanted = edit, edit.applied_to_item(self.style.read(self.old.content))
        self.lines = edit.applied_to_lines(self.style.lines(self.old.content))
        self.write(TagBoundary.USUAL)

    def write(self, boundary: TagBoundary) -> None:
        self.content = edited(self.style, self.old.content, self.edit, self.newline, boundary)
        self.boundary = boundary

    def reads_back(self, style: Style) -> bool:
        found = style.read(self.content)
        tags = tuple(dict.fromkeys(found.tags))
        order = tuple(chain(*self.lines)) or (*self.edit.pinned, *self.edit.order)
        # A new tag has no place yet, and need not come last.
        free = set(self.edit.add).difference(self.edit.pinned, () if self.lines else self.edit.order)
        placed = tuple(tag for tag in tags if tag not in free)
        return (
            Edit(order=order).applied_to(placed) == placed
            and set(tags) == set(self.wanted.tags)
            and found.text.split() == self.wanted.text.split()
        )


def rewrite_captions(collection: Collection, edits: Edits) -> WritePlan:
    assert isinstance(collection, Captions)
    warnings: list[str] = []
    drafts = list(_drafts(collection, edits, warnings))
    skipped: dict[str, str] = {}
    skipped_captions: dict[str, str] = {}
    style, failing = _settled(collection, drafts)
    # A file that stays as it was changes how the others read, so they are checked again.
    while failing:
        for draft in failing:
            if draft.edit.text is None:
                skipped[draft.image] = _CANNOT_SEPARATE
            else:
                skipped_captions[draft.image] = _TAKEN_FOR_TAGS
                draft.decide(replace(draft.edit, text=None))
        drafts = [draft for draft in drafts if draft.image not in skipped]
        style, failing = _settled(collection, drafts)
    drafts = [draft for draft in drafts if draft.content != draft.old.content]
    if moved := [
        draft.image for draft in drafts if draft.boundary is TagBoundary.OWN_LINE and draft.wanted.text
    ]:
        warnings.append(
            f"Tags and caption get a line each, and kohya reads only the first: {some_of(moved)}."
        )
    if shifted := _read_differently(collection, style, {draft.old.path for draft in drafts}):
        warnings.append(f"tagfix will part tags from captions differently in {some_of(shifted)}.")
    files = [
        file_write(draft.old.path, draft.old.encode(draft.content), collection.digests.get(draft.old.path))
        for draft in drafts
    ]
    triggers = {draft.image: draft.trigger for draft in drafts if draft.trigger}
    return WritePlan(files, [], warnings, skipped, skipped_captions=skipped_captions, triggers=triggers)


def _drafts(collection: Captions, edits: Edits, warnings: list[str]) -> Iterator[_Draft]:
    style, encoding = collection.style, collection.source.options.encoding
    known = {text.path: text for texts in collection.files.values() for text in texts}
    example = next((text for text in known.values() if text.content.strip()), None)
    ending = re.sub(r"[^\r\n]*", "", example.content[-2:]) if example else "\n"
    uncaptioned: dict[Path, list[str]] = {}
    for item, path, old, edit in collection.sidecars.changes(collection, edits):
        if old:
            text = known[path]
        else:
            text = replace(example or decode(path, b"", encoding), path=path, content=ending)
        if trigger := _trigger(collection, path.parent, edit, uncaptioned) if old is None else "":
            edit = replace(edit, add=(trigger, *edit.add), pinned=(trigger, *edit.pinned))
        for tag in (*edit.add, *edit.rename.values()):
            check_holds(path, [token.tag or "" for token in style.tokens(tag)], [tag])
        newline = (text if "\n" in text.content or not example else example).newline
        yield _Draft(item.path, text, edit, newline, style, trigger)
    for folder, kept in uncaptioned.items():
        trained = f"kohya trains an image in {folder.name} that has no caption as {class_tokens(folder)!r}"
        fate = f"start with {kept[0]!r}" if kept else "lack that, as the folder's other captions do"
        warnings.append(f"{trained}. The new sidecars {fate}.")


def _trigger(collection: Captions, folder: Path, edit: Edit, uncaptioned: dict[Path, list[str]]) -> str:
    """The words of a folder's name that a new caption must keep. `uncaptioned` remembers each folder's."""
    words = class_tokens(folder)
    if not words or words.split()[0] in " ".join([*edit.add, edit.text or ""]).split():
        return ""
    if folder not in uncaptioned:
        others = [t.content for texts in collection.files.values() for t in texts if t.path.parent == folder]
        in_use = not others or any(words.split()[0] in content for content in others)
        uncaptioned[folder] = [words] * (in_use and len(collection.style.tokens(words)) == 1)
    return "".join(uncaptioned[folder])


def _settled(collection: Captions, drafts: list[_Draft]) -> tuple[Style, list[_Draft]]:
    """Sets tags off more plainly until they read back. Gives the style then, and the drafts that do not."""
    source, failing = collection.source, drafts
    contents = {text.path: text.content for texts in collection.files.values() for text in texts}
    for boundary in TagBoundary:
        for draft in failing if boundary is not TagBoundary.USUAL else ():
            draft.write(boundary)
        contents |= {draft.old.path: draft.content for draft in drafts}
        try:
            style = find_style(
                source.path, [*contents.values()], source.options, collection.sidecars.whole_names
            )
        except ChoiceNeeded as unclear:
            if boundary is TagBoundary.OWN_LINE:
                raise _unclear(collection, unclear.option, len(drafts)) from unclear
            continue
        if not (failing := [draft for draft in drafts if not draft.reads_back(style)]):
            break
    if failing and collection.style.separator == " " != style.separator:
        raise _unclear(collection, "separator", len(drafts))
    return style, failing


def _unclear(collection: Captions, option: str, files: int) -> TagfixError:
    style = collection.style
    value = style.finder.layout if option == "layout" else separator_name(style.separator)
    return TagfixError(
        f"{collection.source.path}: after changing {counted(files, 'file')}, the {option} could no longer be "
        f"found out; open the collection once with --{option} {value}, which the project remembers"
    )


def _read_differently(collection: Captions, style: Style, changed: set[Path]) -> list[str]:
    tags = {item.path: item.tags for item in collection.items}
    return [
        image
        for image, texts in collection.files.items()
        if len(texts) == 1
        and texts[0].path not in changed
        and set(style.read(texts[0].content).tags) != set(tags.get(image, ()))
    ]
