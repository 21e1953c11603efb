"""The calls that list and edit images, tags and suggestions."""

from functools import cached_property
from typing import Unpack

import numpy as np

from tagfix.api.base import ProjectBase
from tagfix.editing import browsing
from tagfix.editing.browsing import Image, Images, ImageSet, Tag
from tagfix.editing.image_editor import Editor
from tagfix.progress import Progress
from tagfix.review.suggestions import Query, Suggestions, select
from tagfix.search.query import as_term
from tagfix.store import lookup
from tagfix.store.store import Store
from tagfix.vocabulary.tag_editor import Vocabulary
from tagfix.workers import Workers


class Browsing(ProjectBase):
    def __init__(self, store: Store, workers: Workers) -> None:
        super().__init__(store, workers)
        self._searched: object = None
        store.find_duplicates = self._find_duplicates

    def _find_duplicates(self) -> None:
        from tagfix.duplicates.finding import search

        if (catalog := self._store.state.catalog) is not self._searched:
            search(self._store, self._workers, Progress())
            self._searched = catalog

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._store)

    @cached_property
    def edit(self) -> Editor:
        return Editor(self._store)

    @staticmethod
    def query_for(tag: str) -> str:
        """The query for the images with this tag, whatever signs or spaces are in its name."""
        return as_term(tag)

    def folders(self) -> list[str]:
        """Every folder under the root that holds images, at any depth."""
        return self._store.state.catalog.images.folders

    def images(
        self,
        *,
        tag: str | None = None,
        folder: str | None = None,
        text: str | None = None,
        where: str | None = None,
        among: ImageSet | None = None,
        order: str = "folder",
    ) -> Images:
        """With the verdicts and edits applied.

        text: is looked for in the text and the path.
        where: a query, such as `dog -animals`.
        among: only these paths.
        order: by `folder` and then name, by file `name`, the latest `date` first, the fewest `tags` first,
            or the most likely `errors` first.
        """
        store, state = self._store, self._store.state
        ids = browsing.select_images(store, state, tag, folder, text, where)
        if among is not None:
            ids = ids[np.isin(ids, browsing.image_ids(store, among))]
        iteration = store.iterations.get() if order == "errors" else None
        return Images(store, state, browsing.sorted_images(store, state, iteration, ids, order))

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
        tag, action, image, folder, text, where: only those; as in `images` and `Suggestion`.
        among: only on these images.
        state: `open` (the default), `any`, or another of `Suggestion.state`.
        disagreement: only those whose views disagree.
        copies: for the same change on the duplicates that were last found, `fold` lists only the first, and
            `gather` lists the others right after it.
        live: let the verdicts since the iteration move the chances, and rank a tag from `add_tag` at once.
            It needs features that are encoded already, and stores nothing.
        """
        state, stored, live = self._store.state, self._store.iterations.get(iteration), None
        if query.get("live"):
            tag = query.get("tag")
            live = self._engine.live.pairs(state, stored, None if tag is None else lookup.tag_id(state, tag))
        return Suggestions(state, select(self._store, state, stored, query, live), stored)
