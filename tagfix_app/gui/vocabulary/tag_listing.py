"""Which tags the Vocabulary page lists, and in which order."""

from __future__ import annotations

from collections.abc import Iterator

from tagfix_app.gui.shell.session import Session
from tagfix_app.gui.widgets.typed_tags import split_tags

INVISIBLE, UNLISTED, LEFT_OUT, PINNED = "no view can see it", "not in the keyword list", "left out", "pinned"


class Listing:
    """The vocabulary as it stood when this was made. With a query, it has the tags of that query's images."""

    def __init__(self, session: Session) -> None:
        vocabulary, tags = session.project.vocabulary, session.tags
        self.counts = {name: tag.count for name, tag in tags.items()}
        if session.filters.where:
            self.counts = {name: n for name, n in session.images().tag_counts().items() if name in tags}
        self.parents, unlisted = vocabulary.parents(), vocabulary.unlisted()
        self.has_list = unlisted is not None
        self.marked = {
            PINNED: set(session.project.edit.pinned),
            LEFT_OUT: {name for name, tag in tags.items() if tag.status == "left out"},
            INVISIBLE: set(vocabulary.invisible()),
            UNLISTED: set(unlisted or ()),
        }

    def marks(self, name: str) -> list[str]:
        return [mark for mark, names in self.marked.items() if name in names]

    def rows(self, search: str, mark: str, order: str) -> list[tuple[str, int]]:
        """Each name with its depth. `search` may hold several parts of names, with commas between."""
        names = [name for name in self.counts if not mark or name in self.marked[mark]]
        if parts := [part.casefold() for part in split_tags(search)]:
            names = [name for name in names if any(map(name.casefold().__contains__, parts))]
        names.sort(key=str.casefold)
        if order == "count":
            names.sort(key=self.counts.__getitem__, reverse=True)
        return list(self._nested(names)) if order == "hierarchy" else [(name, 0) for name in names]

    def _nested(self, names: list[str]) -> Iterator[tuple[str, int]]:
        """Each tag once, under the first of its parents that is listed. The families come first."""
        left = set(names)
        children: dict[str | None, list[str]] = {}
        for name in names:
            children.setdefault(next((p for p in self.parents.get(name, ()) if p in left), None), []).append(
                name
            )
        tops = sorted(children.get(None, ()), key=lambda name: name not in children)
        waiting = [(name, 0) for name in reversed([*tops, *names])]  # The files' hierarchy may have a cycle.
        while waiting:
            name, depth = waiting.pop()
            if name in left:
                left.remove(name)
                yield name, depth
                waiting += [(child, depth + 1) for child in reversed(children.get(name, ()))]
