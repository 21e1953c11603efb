"""The tags of the images that are selected in Browse."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import tagfix
from tagfix_app.gui.shell.session import Session

if TYPE_CHECKING:
    from tagfix.editing import Images


MOST_ADDITIONS = 12


class TagRow(NamedTuple):
    tag: str
    images: int
    """How many of the selected images have it or, if it is `suggested`, probably lack it."""
    suggested: bool = False
    probability: float | None = None
    """Of a suggestion for a single image."""


class Picked:
    def __init__(self, session: Session, images: Images, seen: list[str]) -> None:
        """`seen` are the paths of those that have been on screen."""
        self.images, self.seen, self._session = images, seen, session
        self.single = images[0] if len(images) == 1 else None
        self.pinned = session.project.edit.pinned
        counts = dict.fromkeys(self.single.tags, 1) if self.single else images.tag_counts()
        self.held = [TagRow(*entry) for entry in counts.items()]
        self.held.sort(
            key=lambda row: self.pinned.index(row.tag) if row.tag in self.pinned else len(self.pinned)
        )
        additions = self.additions()
        if self.single:
            likely = [TagRow(pair.tag, 1, True, pair.probability) for pair in additions[:MOST_ADDITIONS]]
        else:
            likely = [TagRow(tag, count, True) for tag, count in additions.tag_counts().items()]
        self.likely = likely[:MOST_ADDITIONS]

    def additions(self, tag: str | None = None) -> tagfix.Suggestions:
        """The open ones on these images, whatever the filters of the review are."""
        usual: dict[str, Any] = {
            "where": None,
            "state": "open",
            "min_probability": 0.5,
            "disagreement": False,
        }
        return self._session.suggestions(among=self.images, action="add", tag=tag, **usual)
