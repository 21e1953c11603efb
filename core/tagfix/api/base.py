"""What every part of a `Project` stands on: its store, its workers and its engine."""

from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self

from tagfix.collection import Problem, ReadOptions
from tagfix.progress import Progress
from tagfix.store.home.folders import has_old_folder
from tagfix.store.store import Store
from tagfix.workers import Workers

# What learns is imported when it is first used, so that the window shows a collection sooner.
if TYPE_CHECKING:
    from tagfix.learning.runner import Engine


AnyPath = str | PathLike[str]


class ProjectBase:
    def __init__(self, store: Store, workers: Workers) -> None:
        self._store = store
        self._workers = workers
        self._started: Engine | None = None
        self.whereabouts: list[str] = []
        """What the user should hear about where the project is kept, a sentence each."""

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        self._workers.close()
        self._store.close()

    @property
    def _engine(self) -> "Engine":
        from tagfix.learning.runner import Engine

        with self._store.lock:
            self._started = self._started or Engine(self._store, self._workers)
        return self._started

    @property
    def source(self) -> Path:
        """The tag file, or the folder where each image has its own."""
        return self._store.source.path

    @property
    def format(self) -> str:
        return self._store.source.format

    @property
    def options(self) -> ReadOptions:
        return self._store.source.options

    @property
    def reading(self) -> str:
        """How the sidecars were understood, in a sentence. Empty for formats that leave no doubt."""
        return self._store.database.fact("reading") or ""

    @property
    def root(self) -> Path:
        """The folder that the images' paths are relative to."""
        return self._store.root

    @property
    def folder(self) -> Path:
        """The project folder."""
        return self._store.database.folder

    @property
    def is_inside_collection(self) -> bool:
        """Whether the collection still has the `.tagfix/` of an earlier release, which `open` can move."""
        return has_old_folder(self._store.home)

    @property
    def problems(self) -> list[Problem]:
        """What could not be read or carried over, and the images that the last run could not use."""
        return [*self._store.state.catalog.problems, *self._store.not_applied, *self._store.unusable]

    def refresh(self, *, quick: bool = False, progress: Progress | None = None) -> bool:
        """Pick up images that were added, removed, moved or retagged, and say whether there were any.

        `quick` reads nothing if the images have the same names, and the other files the same sizes and times.
        """
        before, progress = self._store.state.catalog, progress or Progress()
        if not (quick and self._store.looks_unchanged(progress)):
            self._store.refresh(progress)
            if self._started:
                self._started.features.forget()
        return self._store.state.catalog is not before
