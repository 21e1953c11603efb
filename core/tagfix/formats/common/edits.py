"""What an export asks of a format, and what the format answers. Formats never write a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from tagfix.collection import Item, Keyword, Lines


@dataclass(frozen=True)
class Edit:
    """The changes to one image's tags and text."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    """Old name to new, all at once. Tags that come to share a name keep the first of their places."""
    order: tuple[str, ...] = ()
    """These tags, by their new names, come first and in this order. The others follow as they stand."""
    pinned: tuple[str, ...] = ()
    """These come before `order`, and before the caption where it shares a file's text with the tags."""
    text: str | None = None
    """The new caption. `None` leaves the old one, and "" removes it."""
    lines: Lines = ()
    """What each line is to hold, for a sidecar that has or gets several lists."""
    paths: Mapping[str, Keyword] = field(default_factory=dict)
    """Where these tags, by their new names, are to stand in a keyword hierarchy."""
    faces: Mapping[str, str] = field(default_factory=dict)
    """The new names of face regions, by their old ones. "" leaves a region without a name."""

    def applied_to(self, tags: tuple[str, ...]) -> tuple[str, ...]:
        kept = [self.rename.get(tag, tag) for tag in tags if tag not in self.remove]
        held = dict.fromkeys([*kept, *self.add])
        leading = [tag for tag in (*self.pinned, *self.order) if tag in held]
        return tuple(dict.fromkeys([*leading, *held]) if leading else held)

    def applied_to_lines(self, lines: Lines) -> Lines:
        """Each line is a list of its own. New tags join the first, which is the one that kohya reads."""
        if self.lines:
            return self.lines
        edited = (replace(self, add=() if n else self.add).applied_to(line) for n, line in enumerate(lines))
        return tuple(filter(None, edited))

    def applied_to_item(self, item: Item) -> Item:
        text = item.text if self.text is None else self.text
        return item._replace(tags=self.applied_to(item.tags), text=text)

    def changes(self, item: Item) -> bool:
        """Some changes do not show in the item, as where a pinned tag passes a caption."""
        return (
            bool(self.pinned or self.lines or self.paths or self.faces) or self.applied_to_item(item) != item
        )


@dataclass(frozen=True)
class FileWrite:
    """One file that an export makes or replaces."""

    path: Path
    render: Callable[[], bytes]
    """Makes the whole new content on demand, so that a plan never holds many images at once."""
    digest: str | None = None
    """The SHA-256 of the file as it was read; `None` for a file that must not exist yet."""
    stream: Callable[[BinaryIO], None] | None = None
    """Writes the same content piece by piece, for a new file that may not fit in memory."""


@dataclass(frozen=True)
class WritePlan:
    """All that an export would write, before anything is written."""

    files: list[FileWrite]
    losses: list[str] = field(default_factory=list)
    """What the target format cannot hold, a sentence each."""
    warnings: list[str] = field(default_factory=list)
    """What may go wrong in the user's next step, a sentence each."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why each of these images' files is left alone."""
    ignored: frozenset[str] = frozenset()
    """Which of "order" and "text" the format cannot write. `losses` says so."""
    skipped_captions: Mapping[str, str] = field(default_factory=dict)
    """Why each of these images keeps its old caption, although its tags are written."""
    triggers: Mapping[str, str] = field(default_factory=dict)
    """The words of its folder's name that each of these images' new sidecars starts with."""
