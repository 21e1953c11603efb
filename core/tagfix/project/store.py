"""One open project. Every change is written first and shown after, as a new `State`."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from tagfix.collection import Collection, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats import Stamped, read_stamped, stamp_of
from tagfix.progress import Progress
from tagfix.project import location
from tagfix.project.catalog import TagNames, load_catalog, save_catalog
from tagfix.project.database import Database
from tagfix.project.decisions import Decision
from tagfix.project.edits import TagEdit
from tagfix.project.exports import Exports
from tagfix.project.fingerprints import Fingerprints
from tagfix.project.iterations import Iterations, StoredIteration
from tagfix.project.keys import images_of
from tagfix.project.log import NO_VERDICTS, Answer, load_log, new_verdicts
from tagfix.project.state import initial_state
from tagfix.project.sync import identify, reconcile
from tagfix.settings import Settings


class Store:
    def __init__(self, source: Source, folder: Path, read_only: bool) -> None:
        self.source = source
        self.database = database = Database(folder, read_only)
        self.lock = database.lock
        self._reading = threading.Lock()
        self.cache = folder / "cache"
        self.unprotected: set[str] = set()
        """The protected splits that take unseen verdicts too, until the project is closed."""
        self.fingerprints = Fingerprints(database)
        self.exports = Exports(database)
        self.iterations = Iterations(database)
        self.state = initial_state(load_catalog(database), load_log(database), TagNames(database))
        self.root = Path(location.absolute_path(database.fact("root") or "", source.path))

    @property
    def home(self) -> Path:
        return location.home_of(self.source.path)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Several changes, all or none."""
        with self.lock:
            before = self.state
            try:
                with self.database.transaction():
                    yield
            except BaseException:
                self.state = before
                raise

    def last_iteration(self) -> StoredIteration:
        if iteration := self.iterations.get():
            return iteration
        raise TagfixError(f"{self.source.path}: nothing has been learned yet; start with `tagfix run`")

    def append(
        self,
        label: str,
        verdicts: np.ndarray = NO_VERDICTS,
        edits: Sequence[TagEdit] = (),
        kind: str = "do",
        target: int | None = None,
        decisions: Sequence[Decision] = (),
    ) -> int:
        """Add one batch to the log, which is one step to undo, and return its id."""
        self.database.require_writer()
        scopes = [each.images for each in (*edits, *decisions) if each.images is not None]
        with self.transaction():
            self.fingerprint(np.concatenate([verdicts["key"], *scopes]))
            log = self.state.log.append(self.database, label, verdicts, edits, kind, target, decisions)
            self.state = self.state.with_log(log)
        return log.batches[-1].id

    def refresh(self, progress: Progress, read: Stamped | None = None) -> Collection:
        """Read the files again, unless the caller just has, and take in what changed."""
        with self._reading:
            collection, stamp = read or read_stamped(self.source, progress)
            self._take_in(collection, stamp, progress)
        return collection

    def looks_unchanged(self, progress: Progress) -> bool:
        stamp = stamp_of(self.source, progress)
        return stamp is not None and stamp.digest == self.database.fact("stamp")

    def _take_in(self, collection: Collection, stamp: str | None, progress: Progress) -> None:
        reading = identify(collection, self.state.catalog.images, self.state.tags, self.fingerprints)
        with self.transaction():
            catalog, overruled = reconcile(self.state, reading, *self.exports.own_changes())
            location.remember(self.database, collection.source)
            self.database.set_fact("root", location.portable_path(str(collection.root), self.source.path))
            self.database.set_fact("stamp", stamp)
            if save_catalog(self.database, catalog, self.state.catalog):
                self.state = self.state.with_catalog(catalog)
            self.exports.settle()
            if len(overruled):
                flags = new_verdicts(overruled, Answer.OVERRULED, "another program")
                log = self.state.log.append(self.database, "Changed by another program", flags, kind="notice")
                self.state = self.state.with_log(log)
        self.source, self.root = collection.source, collection.root
        if len(overruled):
            progress.note(
                f"another program changed {len(overruled)} reviewed tags against their verdicts: "
                "the files stand, and those tags are flagged for review"
            )

    def read_as(self, source: Source, progress: Progress) -> None:
        self.refresh(progress, read_stamped(source, progress))

    @property
    def unusable(self) -> list[Problem]:
        """The images that the last run could not use."""
        return [Problem(*problem) for problem in self.database.fact("unusable") or ()]

    @unusable.setter
    def unusable(self, problems: list[Problem]) -> None:
        self.database.set_fact("unusable", [list(problem) for problem in problems])

    def fingerprint(self, keys: np.ndarray) -> None:
        """See that the images of these pairs would be recognised after a move."""
        ids = np.unique(images_of(keys)).tolist()
        self.fingerprints.update(self.root, self.state.catalog.images, ids, Progress())

    @property
    def settings(self) -> Settings:
        return self.resolved(Settings(**self.database.fact("settings") or {}))

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.database.set_fact("settings", asdict(self.portable(settings)))

    def portable(self, settings: Settings) -> Settings:
        views = {
            name: location.portable_path(path, self.source.path) for name, path in settings.views.items()
        }
        model_dir = settings.model_dir and location.portable_path(settings.model_dir, self.source.path)
        return replace(settings, views=views, model_dir=model_dir)

    def resolved(self, settings: Settings) -> Settings:
        views = {
            name: location.absolute_path(path, self.source.path) for name, path in settings.views.items()
        }
        model_dir = settings.model_dir and location.absolute_path(settings.model_dir, self.source.path)
        return replace(settings, views=views, model_dir=model_dir)
