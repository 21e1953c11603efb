"""What an export asks of a format, and what the format answers. Formats never write a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Edit:
    """The changes to one image's tags."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    """Old name to new, in the old one's place. The image does not hold the new name yet."""

    def applied_to(self, tags: tuple[str, ...]) -> tuple[str, ...]:
        kept = [self.rename.get(tag, tag) for tag in tags if tag not in self.remove]
        return tuple(dict.fromkeys([*kept, *self.add]))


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
