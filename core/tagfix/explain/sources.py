"""What explanations are made from, kept between one question and the next."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from tagfix.encoders import BuiltViews
from tagfix.errors import TagfixError
from tagfix.explain.results import Effect
from tagfix.explain.similar import Similarity
from tagfix.keys import tag_span
from tagfix.learning.frame import Frame
from tagfix.learning.learned import Learned
from tagfix.learning.runner import Engine
from tagfix.progress import Progress
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs

T = TypeVar("T")


class Unavailable(Exception):
    """A part of the answer cannot be had now. The message says why."""


class Sources:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.store = engine.store
        self._lock = threading.RLock()
        self._kept: dict[str, tuple[tuple[object, ...], Any]] = {}

    def frame(self, state: State) -> Frame:
        """Good for the given tags only: it is not made again after a verdict."""
        return self._keep("frame", (state.given,), lambda: Frame(state))

    def views(self, state: State, progress: Progress) -> BuiltViews:
        """Those of the last iteration."""
        last = self.store.iterations.get()
        settings = self.store.resolved(last.summary.settings) if last else self.store.settings
        try:
            built = self._engine.features.at_hand(state, settings, progress)
        except TagfixError as error:
            raise Unavailable(str(error)) from error
        if built is None:
            raise Unavailable("The images' features are not ready. An iteration computes them.")
        return built

    def similarity(self, built: BuiltViews, view: str) -> Similarity:
        return self._keep(f"similarity in {view}", (built,), lambda: Similarity(built.views[view]))

    def learned(self, iteration: StoredIteration | None, state: State, progress: Progress) -> Learned:
        if iteration and not iteration.has_model:
            raise Unavailable(
                "This iteration's model is no longer kept, so only its stored chances are shown."
            )
        self.views(state, progress)
        learned = self._engine.live.at_hand(state, iteration, progress)
        if learned is None or not learned.fits_features:
            raise Unavailable("The views have changed since this iteration, so its model cannot be asked.")
        return learned

    def pairs(self, state: State, iteration: StoredIteration | None, tag: int) -> StoredPairs:
        """One tag's. The last iteration's follow the later verdicts, as the live ranking does."""
        if iteration is self.store.iterations.get():
            with suppress(TagfixError):  # The stored chances stand without the features.
                return self._engine.live.pairs(state, iteration, tag)
        pairs = current_suggestions(iteration, state.given).pairs
        return pairs.take(tag_span(pairs.keys, tag))

    def effects(self, state: State) -> dict[tuple[int, int | None], Effect]:
        """What each iteration did to each tag, as far as it has been worked out."""
        return self._keep("effects", (state.given, state.decisions, state.log.inactive), dict)

    def _keep(self, name: str, basis: tuple[object, ...], make: Callable[[], T]) -> T:
        with self._lock:
            kept = self._kept.get(name)
            if kept is None or any(old is not new for old, new in zip(kept[0], basis, strict=True)):
                kept = self._kept[name] = basis, make()
            return kept[1]
