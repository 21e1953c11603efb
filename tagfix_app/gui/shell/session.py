"""One sitting with an open project: the iteration on show, the filters, and what has changed."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import tagfix
from tagfix import editing, encoders
from tagfix_app.gui.search.filters import Filters

if TYPE_CHECKING:
    from tagfix.editing import Images, Tag


MOST_TRACKED = 500
MANY_TAGS = 2000
MANY_PAIRS = 100_000


class Session:
    def __init__(self, project: tagfix.Project) -> None:
        self.project = project
        self.filters = Filters()
        self.iteration = len(project.iterations)
        """The one on show, or 0. A later one waits until the reviewer asks for it."""
        self._on_show = project.iterations[-1] if self.iteration else None
        self.files = threading.Lock()
        """Held by background work that reads or writes the user's tag files."""
        self.chosen_settings: dict[str, Any] = {}
        """Fields of `Settings` that the reviewer has chosen for the next run."""
        self.starts_over = False
        """Whether the next run forgets the earlier iterations."""
        self.version = 0
        """Counts the changes, so that a list can tell what it has missed."""
        self.listings = 0
        """Counts the times that the images were asked for anew, or read anew."""
        self.reviewed = 0
        self.unlearned_verdicts = 0
        self.unlearned_tags: set[str] = set()
        self._all_changed_at = 0
        self._changed_at: dict[tuple[str, str], int] = {}
        self.tags = self.read_tags()

    @property
    def waiting_iteration(self) -> int | None:
        """While the images are encoded, each iteration on a sample replaces the last under its number."""
        latest = self.project.iterations[-1:]
        return latest[0].number if latest and latest[0] is not self._on_show else None

    @property
    def sampled(self) -> int | None:
        """How many images the suggestions on show rest on, if that is not all of them."""
        return self._on_show.sampled if self._on_show else None

    @property
    def views(self) -> tuple[str, ...]:
        return self.project.iterations[self.iteration - 1].views if self.iteration else ()

    @property
    def filter_tag(self) -> str | None:
        return self.filters.tag if self.filters.tag in self.tags else None

    @property
    def is_large(self) -> bool:
        """Whether an edit of the vocabulary takes long enough to be felt."""
        return len(self.tags) > MANY_TAGS or sum(tag.count for tag in self.tags.values()) > MANY_PAIRS

    @property
    def reads_names(self) -> bool:
        """Whether the last run's encoders find a tag's images by its name."""
        return bool(encoders.name_reader(self.project.settings))

    def changed_settings(self) -> dict[str, Any]:
        """Those of the chosen settings that differ from what a run would take anyway."""
        chosen = self.chosen_settings
        usual = self.project.planned_settings() if chosen else None
        return {name: value for name, value in chosen.items() if value != getattr(usual, name)}

    def commonest_tags(self) -> list[str]:
        return sorted(self.tags, key=lambda name: -self.tags[name].count)

    def show_latest(self) -> None:
        self._on_show = self.project.iterations[-1]
        self.iteration = self._on_show.number
        self.note_change()
        self.tags = self.read_tags()

    def suggestions(self, **query: Any) -> tagfix.Suggestions:
        """Those of the iteration on show. `query` overrides the filters."""
        query = self.filters.for_suggestions() | query
        if not self.iteration and self.waiting_iteration and not query.get("live"):
            query["limit"] = 0
        return self.project.suggestions(iteration=self.iteration or None, **query)

    def images(self, tag: str | None = None) -> Images:
        return self.project.images(tag=tag, **self.filters.for_images())

    def as_it_stands(self, pair: tagfix.Suggestion) -> tagfix.Suggestion:
        with suppress(tagfix.TagfixError):  # Its image or its tag has just gone, and the lists will follow.
            query: dict[str, Any] = {"image": pair.image, "tag": pair.tag, "state": "any"}
            if found := self.project.suggestions(iteration=self.iteration or None, **query):
                return found[0]
        return replace(pair, state="open")

    def changed_since(self, version: int, pair: tagfix.Suggestion) -> bool:
        return max(self._all_changed_at, self._changed_at.get((pair.image, pair.tag), 0)) > version

    def note_change(self, verdicts: Sequence[tagfix.Verdict] = ()) -> None:
        """These pairs, or with none given any pair, may stand differently now."""
        self.version += 1
        if 0 < len(verdicts) <= MOST_TRACKED:
            self._changed_at |= {(verdict.image, verdict.tag): self.version for verdict in verdicts}
        else:
            self._all_changed_at = self.version

    def note_review(self, verdicts: Sequence[tagfix.Verdict]) -> None:
        given = [verdict for verdict in verdicts if verdict.present != "retract"]
        self.reviewed += len(given)
        telling = [verdict.tag for verdict in given if verdict.present != "unsure"]
        self.unlearned_verdicts += len(telling)
        self.unlearned_tags.update(telling)

    def take_unlearned_tags(self) -> list[str]:
        """The tags reviewed since the last iteration began."""
        tags = sorted(self.unlearned_tags & self.tags.keys())
        self.unlearned_tags, self.unlearned_verdicts = set(), 0
        return tags

    def read_tags(self) -> dict[str, Tag]:
        tags: Sequence[Tag] = self.project.tags(iteration=self.iteration or None)
        if not self.iteration:
            tags = [tag if tag.status == "left out" else editing.Tag(tag.name, tag.count) for tag in tags]
        return {tag.name: tag for tag in tags}
