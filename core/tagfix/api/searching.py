"""The call that finds images by words or by examples."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tagfix.api.base import AnyPath, ProjectBase
from tagfix.editing.browsing import Images
from tagfix.errors import TagfixError
from tagfix.progress import Progress
from tagfix.search.query import images_where
from tagfix.store.state import State
from tagfix.store.store import Store

if TYPE_CHECKING:
    from tagfix.search.ranking import Search


class Matches(Images):
    """The images that a search found, the best first."""

    def __init__(self, store: Store, state: State, ids: np.ndarray, scores: np.ndarray) -> None:
        super().__init__(store, state, ids)
        self.scores = scores
        """A cosine for each. They rank the images of one search, and are no chances."""


class Searching(ProjectBase):
    def search(
        self,
        words: str | None = None,
        *,
        like: AnyPath | Iterable[AnyPath] = (),
        where: str | None = None,
        limit: int | None = None,
        encode: bool = False,
        progress: Progress | None = None,
        **settings: Any,
    ) -> Matches:
        """Rank the images by how well they fit `words` (with SigLIP), or how `like` some examples they are.

        like: images of the collection, or any image files. The encoder is that of the last run.
        where: a query, which limits the images.
        encode: first compute the features that are missing. Otherwise only the images that have them are
            searched, and `FeaturesNeeded` says what they cost if none has.
        `settings` are fields of `Settings`, such as `model_dir`, and are not remembered.
        """
        examples = [os.fspath(each) for each in ([like] if isinstance(like, str | os.PathLike) else like)]
        words = (words or "").strip()
        if bool(words) == bool(examples):
            raise TagfixError("a search needs either words or --like IMAGE")
        if limit is not None and limit < 0:
            raise TagfixError("the limit must be 0 or more")
        state, chosen, progress = (
            self._store.state,
            replace(self._store.settings, **settings),
            progress or Progress(),
        )
        images, wanted = state.catalog.images, images_where(self._store, where, state)
        if words:
            scores = self._search.by_words(images, words, chosen, encode, progress)
        else:
            scores = self._search.by_examples(images, examples, chosen, encode, progress)
        places = np.flatnonzero(wanted[images.in_order] & ~np.isnan(scores))
        places = places[np.argsort(-scores[places], kind="stable")[:limit]]
        return Matches(self._store, state, images.in_order[places], scores[places])

    @cached_property
    def _search(self) -> "Search":
        from tagfix.search.ranking import Search

        return Search(self._store, self._workers)
