"""What explanations are made from, kept between one question and the next."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from tagfix.encoders import BuiltViews
from tagfix.errors import TagfixError
from tagfix.explain.replay import Replay
from tagfix.explain.results import Effect
from tagfix.explain.similar import Similarity
from tagfix.learning.frame import Frame
from tagfix.learning.runner import Engine
from tagfix.progress import Progress
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State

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

    def replay(self, iteration: StoredIteration, state: State, progress: Progress) -> Replay:
        if not iteration.has_model:
            raise Unavailable(
                "This iteration's model is no longer kept, so only its stored chances are shown."
            )
        built = self.views(state, progress)
        if built.signature != iteration.signature:
            raise Unavailable("The views have changed since this iteration, so its model cannot be asked.")

        def make() -> Replay:
            tags = [state.tags.names[tag] for tag in iteration.tag_ids]
            settings = self.store.resolved(iteration.summary.settings)
            names = self._engine.features.names(state, built, tags, settings, progress)
            return Replay(iteration, settings, self.frame(state), built, names)

        return self._keep("replay", (iteration, state.given, built), make)

    def effects(self, state: State) -> dict[tuple[int, int | None], Effect]:
        """What each iteration did to each tag, as far as it has been worked out."""
        return self._keep("effects", (state.given, state.decisions, state.log.inactive), dict)

    def _keep(self, name: str, basis: tuple[object, ...], make: Callable[[], T]) -> T:
        with self._lock:
            kept = self._kept.get(name)
            if kept is None or any(old is not new for old, new in zip(kept[0], basis, strict=True)):
                kept = self._kept[name] = basis, make()
            return kept[1]
