"""What to open, and how."""

from dataclasses import dataclass, field
from pathlib import Path

from tagfix import ReadOptions


@dataclass(frozen=True)
class Request:
    collection: Path
    project: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    move_project: bool = False
