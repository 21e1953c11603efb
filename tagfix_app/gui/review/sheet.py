"""One image's rows: its suggestions, then its other tags."""

from __future__ import annotations

import tagfix
from tagfix_app.gui.review.queue import UNDECIDED, Queue, unsuggested
from tagfix_app.gui.shell.session import Session


class Sheet:
    def __init__(self, session: Session, path: str) -> None:
        self.image = session.project.image(path)
        self._session = session
        self._pairs = list(session.suggestions(image=path, state="any", where=None, disagreement=False))
        self.suggested = len(self._pairs)
        """How many of the rows are suggestions."""
        self.rows = Queue.of(session, self._pairs)
        for tag in self.image.tags:
            self.row_for(tag)

    def row_for(self, tag: str) -> int:
        """A tag that has no row gets one, at the end."""
        tags = [pair.tag for pair in self._pairs]
        if tag in tags:
            return tags.index(tag)
        self._pairs.append(unsuggested(self.image.path, tag, tag in self.image.tags))
        self.rows = Queue.of(self._session, self._pairs, known=False)
        return len(tags)

    def open_places(self) -> list[int]:
        """The suggestions that have no verdict."""
        return [place for place in range(self.suggested) if self.rows[place].state in UNDECIDED]

    def replacement(self, cursor: int) -> tuple[tagfix.Suggestion, tagfix.Suggestion] | None:
        """An open removal and an open addition: the one under the cursor, and else the likeliest."""
        pairs = [self.rows[place] for place in sorted(self.open_places(), key=lambda place: place != cursor)]
        first = {pair.action: pair for pair in reversed(pairs)}
        return (first["remove"], first["add"]) if len(first) == 2 else None
