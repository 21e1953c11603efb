"""One open project. Every change is written first and shown after, as a new `State`."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from tagfix.collection import Collection, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats import Stamped, read_stamped, stamp_of
from tagfix.keys import images_of, tags_of
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store import location
from tagfix.store.arrivals import Arrivals
from tagfix.store.audits import Audits
from tagfix.store.catalog import TagNames, load_catalog
from tagfix.store.database import Database
from tagfix.store.decisions import Decision
from tagfix.store.exports import Exports
from tagfix.store.fingerprints import Fingerprints
from tagfix.store.intake import take_in
from tagfix.store.iterations import Iterations, StoredIteration
from tagfix.store.keyword_updates import with_branches_joined
from tagfix.store.log import NO_VERDICTS, load_log
from tagfix.store.state import initial_state
from tagfix.store.tag_edits import TagEdit
from tagfix.workers import Workers

READ_AT_ONCE = 8 << 20
"""How many bytes of images a decision waits for. A whole library is too slow to hash."""
READ_LATER = 256 << 20
"""How many more are read at each refresh, and on closing."""


class Store:
    """What every feature works on: the project's database, its current `state`, and the workers.

    `started_elsewhere` says that the collection came with the id of a project that is not on this machine.
    """

    def __init__(
        self, source: Source, folder: Path, read_only: bool, workers: Workers, started_elsewhere: bool = False
    ) -> None:
        self.source, self.workers, self.started_elsewhere = source, workers, started_elsewhere
        self.database = database = Database(folder, read_only)
        self.lock = database.lock
        self.reading = threading.RLock()
        """Held while the files are read or written in place."""
        self._closed = False
        self.cache = folder / "cache"
        self.unprotected: set[str] = set()
        """The protected splits that take unseen verdicts too, until the project is closed."""
        self.fingerprints = Fingerprints(database)
        self.audits = Audits(database)
        self.exports = Exports(database)
        self.arrivals = Arrivals(database)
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

    @property
    def is_empty(self) -> bool:
        """Nothing has been decided or learned yet."""
        return not (self.iterations.all or any(batch.kind == "do" for batch in self.state.log.batches))

    def require_own_work(self) -> None:
        """An export from an empty project would pass for one with the decisions that are elsewhere."""
        if self.started_elsewhere and self.is_empty:
            raise TagfixError(
                f"{self.home}: its project is not on this machine, so an export would lack its decisions; "
                "name its folder with --project DIR, or a new folder to export the tags as they are"
            )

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
        scopes = [each.images for each in edits if each.images is not None] + [
            each.images for each in decisions
        ]
        with self.transaction():
            if retagged := [edit.tag for edit in edits if edit.moves and edit.images is None]:
                scopes.append(self.state.given.keys[np.isin(tags_of(self.state.given.keys), retagged)])
            self.fingerprint(np.concatenate([verdicts["key"], *scopes]))
            self._log(label, verdicts, edits, kind, target, decisions)
            return self.state.log.batches[-1].id

    def refresh(self, progress: Progress, read: Stamped | None = None) -> Collection:
        """Read the files again, unless the caller just has, and take in what changed."""
        with self.reading:
            collection, stamp = read or read_stamped(self.source, progress)
            collection = with_branches_joined(collection, self.state, self.exports.unsettled())
            take_in(self, collection, stamp, progress)
        return collection

    def looks_unchanged(self, progress: Progress) -> bool:
        stamp = stamp_of(self.source, progress)
        same_files = stamp is not None and stamp.digest == self.database.fact("stamp")
        return same_files and not self.replaced(self.state.catalog.images.in_order)

    def notice(
        self,
        label: str,
        verdicts: np.ndarray = NO_VERDICTS,
        edits: Sequence[TagEdit] = (),
        decisions: Sequence[Decision] = (),
    ) -> None:
        """Log what a reading has found. A reader does so too, in its own copy."""
        if len(verdicts) or edits or decisions:
            self._log(label, verdicts, edits, "notice", None, decisions)

    def _log(
        self,
        label: str,
        verdicts: np.ndarray,
        edits: Sequence[TagEdit],
        kind: str,
        target: int | None,
        decisions: Sequence[Decision],
    ) -> None:
        verdicts = self.state.votes.with_looks(verdicts)
        log = self.state.log.append(self.database, label, verdicts, edits, kind, target, decisions)
        self.state = self.state.with_log(log)

    def read_as(self, source: Source, progress: Progress) -> None:
        self.refresh(progress, read_stamped(source, progress))

    @property
    def unusable(self) -> list[Problem]:
        """The images that the last run could not use."""
        return [Problem(*problem) for problem in self.database.fact("unusable") or ()]

    @unusable.setter
    def unusable(self, problems: list[Problem]) -> None:
        self.database.set_fact("unusable", [list(problem) for problem in problems])

    @property
    def not_applied(self) -> list[Problem]:
        """The decisions on tags that came to be read differently, and had no tag to move to."""
        return [Problem(*problem) for problem in self.database.fact("not_applied") or ()]

    def fingerprint(self, keys: np.ndarray) -> None:
        """See that the images of these pairs would be recognised after a copy or an edit."""
        ids = np.unique(images_of(keys)).tolist()
        self.fingerprints.complete(self.root, self.state.catalog.images, ids, READ_AT_ONCE, looks=True)

    def complete_fingerprints(self) -> None:
        """Go on with the decided images that had to wait. Until then, their sizes and times stand in."""
        state = self.state
        if self.database.read_only or not state.log.batches:
            return
        evidence, decided = state.catalog.evidence, state.log.decided_images()
        retagged = images_of(evidence[np.isin(tags_of(evidence), [edit.tag for edit in state.given.edits])])
        # A look takes longer than a hash, so fewer are taken.
        for ids, budget, looks in (
            (state.log.decided_images(seen=True), READ_LATER, True),
            (decided, READ_LATER // 4, True),
            (np.union1d(decided, retagged), READ_LATER, False),
        ):
            self.fingerprints.complete(self.root, state.catalog.images, ids.tolist(), budget, looks)

    def replaced(self, ids: np.ndarray) -> list[int]:
        """Those of these images whose file has changed since the last reading."""
        return self.fingerprints.changed(self.root, self.state.catalog.images, np.unique(ids).tolist())

    def close(self) -> None:
        with self.lock:
            if not self._closed:
                self._closed = True
                with suppress(TagfixError):
                    self.complete_fingerprints()
            self.database.close()

    @property
    def settings(self) -> Settings:
        return self.resolved(Settings(**self.database.fact("settings") or {}))

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.database.set_fact("settings", asdict(self.portable(settings)))

    def portable(self, settings: Settings) -> Settings:
        return settings.with_paths(lambda path: location.portable_path(path, self.source.path))

    def resolved(self, settings: Settings) -> Settings:
        return settings.with_paths(lambda path: location.absolute_path(path, self.source.path))
