"""Runs iterations. Each learns from the state at its start, so a review can go on meanwhile."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from tagfix.encoders import BuiltViews, ModelUnavailable, cost_in_words, download_in_words, fetch_model
from tagfix.errors import TagfixError
from tagfix.learning.default_views import LATE_VIEW, remembering, with_default_view
from tagfix.learning.features import SHORT_WAIT_SECONDS, Features
from tagfix.learning.frame import Frame
from tagfix.learning.live import Live
from tagfix.learning.outcomes import earlier_places, outcome_arrays, stored_outcome
from tagfix.learning.setup import Setup, Setups
from tagfix.learning.user_scores import check_scores
from tagfix.methods import KEEP_WEIGHTS, iteration_limit
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store import lookup
from tagfix.store.current_pairs import current_pairs
from tagfix.store.database import now
from tagfix.store.iterations import Iteration, StoredIteration
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.workers import Workers

LISTED_PROBLEMS = 10


class Engine:
    def __init__(self, store: Store, workers: Workers) -> None:
        self.store = store
        self.workers = workers
        self.features = Features(store, workers)
        self._setups = Setups(store)
        self.live = Live(store, self.features, self._setups)
        self._running = threading.Lock()
        self._download_failed = False
        self._setup: Setup | None = None

    def run(
        self,
        settings: Settings,
        count: int | None,
        reset: bool,
        tags: Sequence[str] | None,
        progress: Progress,
        views_chosen: bool,
    ) -> list[Iteration]:
        self.store.database.require_writer()
        limit = iteration_limit(settings.method, 1 if tags and count is None else count)
        made: list[Iteration] = []
        with self.alone(), remembering(self.store, settings, views_chosen), self.workers.limit_cores():
            self._read_albums(settings, progress)
            for file in settings.scores.values():  # A mistake in one is reported before the long work.
                check_scores(Path(file), self.store.root, Frame(self._state()), progress)
            self._learn_early(settings, progress)
            # Relearning during a review has to stay quick.
            if not (self._has_learned() and (tags or (count == 1 and self._download_failed))):
                settings = self._join_default_view(settings, progress)
            for _ in range(limit):
                state = self._state()
                built = self.features.get(state, settings, progress)
                made.append(self._iterate(state, built, settings, reset and not made, tags, progress))
                if count is None and made[-1].settled:
                    break
        return made

    @contextmanager
    def alone(self) -> Iterator[None]:
        if not self._running.acquire(blocking=False):
            raise TagfixError("an iteration is already running on this project")
        try:
            yield
        finally:
            self._running.release()

    def release_features(self) -> None:
        """Drop all that maps a file of the cache, which Windows could not delete otherwise."""
        self.features.forget()
        self.live, self._setup = Live(self.store, self.features, self._setups), None

    def _read_albums(self, settings: Settings, progress: Progress) -> None:
        source = self.store.source
        if settings.bags not in (None, "folder", source.options.album_column):
            self.store.read_as(
                replace(source, options=replace(source.options, album_column=settings.bags)), progress
            )

    def _state(self) -> State:
        state = self.store.state
        if not len(Frame(state).tag_ids):
            raise TagfixError(
                f"{self.store.source.path}: there are no tags to learn from yet. "
                "`tagfix propose-tags COLLECTION --add` takes some from what the pictures show, "
                "`tagfix add-tag` takes your own names, and `tagfix split` divides the images in two"
            )
        return state

    def _has_learned(self) -> bool:
        """Whether there is an iteration that the next will not replace."""
        last = self.store.iterations.get()
        return bool(last and not last.summary.sampled)

    def _learn_early(self, settings: Settings, progress: Progress) -> None:
        """While a project waits for its first iteration, learn from growing samples as they are encoded."""
        if self._has_learned():
            return
        last = self.store.iterations.get()
        for sample in self.features.samples(self._state(), settings):
            state = self._state()
            if last and sample.sum() <= (last.summary.sampled or 0):
                continue
            # A sample may be too little for a method. What is wrong with the whole is reported later.
            with suppress(TagfixError):
                built = self.features.of_sample(state, sample, settings, progress)
                self._iterate(state, built, settings, True, None, progress, sample)

    def _join_default_view(self, settings: Settings, progress: Progress) -> Settings:
        """Add SigLIP 2 where it is the default and can be had. Until then, suggest without it."""
        if (wanted := with_default_view(self.store, settings)) == settings:
            return settings
        if "image" not in self.features.get(self.store.state, settings, progress).views:
            return settings
        seconds = self.features.estimate_seconds(self.store.state, wanted)
        if seconds > SHORT_WAIT_SECONDS or download_in_words(wanted):
            self._learn_for_now(settings, None, progress)
            progress.note(
                f"the suggestions will improve with SigLIP 2, which takes {cost_in_words(seconds, wanted)}, "
                "once; --image-view dinov2 does without it"
            )
        try:
            fetch_model(LATE_VIEW, settings.model_dir, progress)
            if not self._has_learned():
                for sample in self.features.samples(self.store.state, wanted):
                    self._learn_for_now(wanted, sample, progress)
            self.features.get(self.store.state, wanted, progress)
        except ModelUnavailable as error:
            self._download_failed = True
            progress.note(f"the suggestions are made without SigLIP 2, until a later run gets it: {error}")
            return settings
        self.store.settings = wanted
        return wanted

    def _learn_for_now(self, settings: Settings, late_sample: np.ndarray | None, progress: Progress) -> None:
        """A first iteration on all the images, which the next replaces. SigLIP 2 sees only the sample."""
        if self._has_learned():
            return
        if late_sample is None:
            built = self.features.get(self.store.state, settings, progress)
        else:
            built = self.features.partly(self.store.state, LATE_VIEW, late_sample, settings, progress)
        state = self._state()
        # What is wrong with the tags or the settings is reported by the lasting iteration.
        with suppress(TagfixError):
            self._iterate(
                state,
                built,
                settings,
                True,
                None,
                progress,
                np.ones(len(state.catalog.images.in_order), bool),
            )

    def _iterate(
        self,
        state: State,
        built: BuiltViews,
        settings: Settings,
        reset: bool,
        tags: Sequence[str] | None,
        progress: Progress,
        sample: np.ndarray | None = None,
    ) -> Iteration:
        started, frame = time.perf_counter(), Frame.to_learn_on(state, True if sample is None else sample)
        if not len(frame.image_ids):
            raise TagfixError("every image is excluded: take some back in with `tagfix exclude --take-back`")
        setup = self._setup_for(built, settings, frame, progress)
        last = self.store.iterations.get()
        provisional = bool(last and last.summary.sampled)
        last = None if reset or provisional else last
        previous = only = None
        if last and _continues(last.summary.settings, settings):
            same_features = last.signature == built.signature
            previous = stored_outcome(last, frame, current_pairs(last, state.given), same_features)
            only = _columns(frame, tags, last) if tags and same_features else None
        labels = setup.labels(frame, progress)
        outcome = setup.learner(frame).iterate(labels, previous, self.workers, progress, only)
        progress.step("Storing the iteration")
        fitted = built.fitted if settings.method in KEEP_WEIGHTS else {}
        arrays = outcome_arrays(outcome, frame, labels.verdicts, last, fitted)
        summary = Iteration(
            number=1 if provisional else len(self.store.iterations.all) + 1,
            step=outcome.step,
            time=now(),
            seconds=time.perf_counter() - started,
            settings=self.store.portable(settings),
            views=tuple(outcome.views),
            given=len(frame.given_keys),
            verdicts=len(frame.state.decided),
            flips=int(outcome.figures.flips.sum()),
            sampled=None if sample is None else len(frame.image_ids),
        )
        self.store.iterations.add(summary, frame.state.log.position, built.signature, arrays)
        progress.learned()
        return summary

    def _setup_for(self, built: BuiltViews, settings: Settings, frame: Frame, progress: Progress) -> Setup:
        if not (self._setup and self._setup.built is built):
            for problem in built.problems[:LISTED_PROBLEMS]:
                progress.note(str(problem))
            if len(built.problems) > LISTED_PROBLEMS:
                progress.note(f"{len(built.problems) - LISTED_PROBLEMS:,} more images could not be used")
        self._setup = self._setups.get(built, settings, frame)
        return self._setup


def _continues(earlier: Settings, settings: Settings) -> bool:
    """Weights carry over to other views, but not to another way of learning."""
    return all(
        getattr(earlier, name) == getattr(settings, name) for name in ("method", "mode", "bags", "seed")
    )


def _columns(frame: Frame, tags: Sequence[str], earlier: StoredIteration) -> np.ndarray | None:
    """The columns to relearn; all of them if the images are no longer those of the last iteration."""
    if not np.array_equal(earlier.image_ids, frame.image_ids):
        return None
    asked = frame.column_of[[lookup.tag_id(frame.state, tag) for tag in tags]]
    new = np.flatnonzero(earlier_places(earlier, frame)[1] < 0)
    return np.union1d(asked[asked >= 0], new)
