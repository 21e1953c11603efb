"""What an export asks of a format, and what the format answers. Formats never write a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tagfix.collection import Item


@dataclass(frozen=True)
class Edit:
    """The changes to one image's tags and text."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    """Old name to new, in the old one's place. The image does not hold the new name yet."""
    order: tuple[str, ...] = ()
    """These tags, by their new names, come first and in this order. The others follow as they stand."""
    pinned: tuple[str, ...] = ()
    """These come before `order`, and before the caption where it shares a file's text with the tags."""
    text: str | None = None
    """The new caption. `None` leaves the old one, and "" removes it."""

    def applied_to(self, tags: tuple[str, ...]) -> tuple[str, ...]:
        kept = [self.rename.get(tag, tag) for tag in tags if tag not in self.remove]
        held = dict.fromkeys([*kept, *self.add])
        leading = [tag for tag in (*self.pinned, *self.order) if tag in held]
        return tuple(dict.fromkeys([*leading, *held]) if leading else held)

    def applied_to_item(self, item: Item) -> Item:
        text = item.text if self.text is None else self.text
        return item._replace(tags=self.applied_to(item.tags), text=text)


@dataclass(frozen=True)
class FileWrite:
    path: Path
    render: Callable[[], bytes]
    """Makes the whole new content on demand, so that a plan never holds many images at once."""
    digest: str | None = None
    """The SHA-256 of the file as it was read; `None` for a file that must not exist yet."""


@dataclass(frozen=True)
class WritePlan:
    files: list[FileWrite]
    losses: list[str] = field(default_factory=list)
    """What the target format cannot hold, a sentence each."""
    warnings: list[str] = field(default_factory=list)
    """What may go wrong in the user's next step, a sentence each."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why each of these images' files is left alone."""
    ignored: frozenset[str] = frozenset()
    """Which of "order" and "text" the format cannot write. `losses` says so."""
