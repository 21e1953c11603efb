"""The calls that list and edit images, tags and suggestions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Unpack

from tagfix.api.base import ProjectBase
from tagfix.review import browsing, lookup
from tagfix.review.browsing import Image, Tag
from tagfix.review.suggestions import Query, Suggestions, select
from tagfix.review.vocabulary import Vocabulary


class Browsing(ProjectBase):
    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._store)

    def folders(self) -> list[str]:
        """Every folder under the root that holds images, at any depth."""
        return self._store.state.catalog.images.folders

    def images(
        self, *, tag: str | None = None, folder: str | None = None, text: str | None = None
    ) -> Sequence[Image]:
        """By path, with the verdicts applied. `text` is looked for in the text and the path."""
        state = self._store.state
        return browsing.describe_images(state, browsing.select_images(state, tag, folder, text))

    def image(self, path: str) -> Image:
        state = self._store.state
        return browsing.describe_image(state, lookup.image_id(state.catalog.images, self.root, path))

    def tags(self, *, iteration: int | None = None) -> list[Tag]:
        """By name, with the figures of that iteration or else the last."""
        return browsing.describe_tags(self._store.state, self._store.iterations.get(iteration))

    def suggestions(self, *, iteration: int | None = None, **query: Unpack[Query]) -> Suggestions:
        """The changes that an iteration (by default the last) suggests; none before the first.

        order: `likely` errors first (the default), or the most `informative` questions first.
        min_probability: 0.5 for open likely ones, else none. Pairs under 0.01 are never listed.
        limit: at most so many.
        tag, action, image, folder, text: only those; as in `images` and `Suggestion`.
        state: `open` (the default), `any`, or another of `Suggestion.state`.
        disagreement: only those whose views disagree.
        """
        state, stored = self._store.state, self._store.iterations.get(iteration)
        return Suggestions(state, select(self._store, state, stored, query), stored)
