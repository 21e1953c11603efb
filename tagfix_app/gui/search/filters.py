"""What the reviewer has narrowed the lists to."""

from dataclasses import dataclass
from typing import Any

NO_IMAGE = "tags:<0"
"""Stands in for a query that cannot be read, so that no list shows, and no edit reaches, other images."""


@dataclass(frozen=True)
class Filters:
    tag: str = ""
    """For the pages that have no list of tags."""
    where: str = ""
    """The query."""
    min_probability: float = 0.5
    state: str = "open"
    disagreement: bool = False

    @property
    def are_usual(self) -> bool:
        return self == Filters()

    @property
    def narrow_images(self) -> bool:
        return bool(self.where)

    def for_images(self) -> dict[str, Any]:
        """Arguments of `Project.images`."""
        return {"where": self.where}

    def for_suggestions(self) -> dict[str, Any]:
        """Arguments of `Project.suggestions`. A pair that has a verdict is listed at any probability."""
        floor = self.min_probability if self.state in ("open", "any") else 0
        narrowed = {"min_probability": floor, "state": self.state, "disagreement": self.disagreement}
        return self.for_images() | narrowed
