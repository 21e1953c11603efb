"""One open project. Every change is written first and shown after, as a new `State`."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from tagfix.collection import Collection, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats import Stamped, read_stamped, stamp_of
from tagfix.formats.disk import counted, some_of
from tagfix.progress import Progress
from tagfix.project import location
from tagfix.project.audits import Audits
from tagfix.project.catalog import TagNames, load_catalog, save_catalog
from tagfix.project.database import Database
from tagfix.project.decisions import Decision
from tagfix.project.edits import TagEdit
from tagfix.project.exports import Exports
from tagfix.project.fingerprints import Fingerprints
from tagfix.project.identity import Matching
from tagfix.project.iterations import Iterations, StoredIteration
from tagfix.project.keys import images_of, pair_keys, tags_of
from tagfix.project.keyword_updates import with_branches_joined
from tagfix.project.log import NO_VERDICTS, Answer, load_log, new_verdicts
from tagfix.project.moves import moves_between
from tagfix.project.overruling import overruled_edits
from tagfix.project.respelling import Respelling, respelling
from tagfix.project.state import initial_state
from tagfix.project.sync import Reading, in_ids, reconcile
from tagfix.settings import Settings

LISTED_PROBLEMS = 10
READ_AT_ONCE = 8 << 20
"""How many bytes of images a decision waits for. A whole library is too slow to hash."""
READ_LATER = 256 << 20
"""How many more are read at each refresh, and on closing."""


class Store:
    def __init__(self, source: Source, folder: Path, read_only: bool) -> None:
        self.source = source
        self.database = database = Database(folder, read_only)
        self.lock = database.lock
        self.reading = threading.RLock()
        """Held while the files are read or written in place."""
        self._closed = False
        self.cache = folder / "cache"
        self.unprotected: set[str] = set()
        """The protected splits that take unseen verdicts too, until the project is closed."""
        self.find_duplicates: Callable[[], object] = lambda: None
        """Brings the groups of duplicates up to date, for a query. `Project` sets it."""
        self.fingerprints = Fingerprints(database)
        self.audits = Audits(database)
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
            self._take_in(collection, stamp, progress)
        return collection

    def looks_unchanged(self, progress: Progress) -> bool:
        stamp = stamp_of(self.source, progress)
        same_files = stamp is not None and stamp.digest == self.database.fact("stamp")
        return same_files and not self.replaced(self.state.catalog.images.in_order)

    def _take_in(self, collection: Collection, stamp: str | None, progress: Progress) -> None:
        before, stored = self.state, self.fingerprints.all()
        paths, decided = [item.path for item in collection.items], set(before.log.decided_images().tolist())
        matching = Matching(collection.root, paths, before.catalog.images, stored, decided, progress)
        location.refuse_other_pictures(self.database, collection, matching, before)
        reading = in_ids(collection, matching.ids, before.catalog.images, before.tags)
        with self.lock:
            respelled = respelling(self.state, reading, location.reads_otherwise(self.database, collection))
            with self.transaction():
                notes = self._reconcile(reading, respelled)
                notes += self._flag_doubted(matching)
                files = zip(matching.ids, matching.files, strict=True)
                self.fingerprints.save(
                    {i: file for i, file in files if i >= len(stored) or file != stored[i]}
                )
                location.remember(self.database, collection.source)
                self.database.set_fact("root", location.portable_path(str(collection.root), self.source.path))
                self.database.set_fact("stamp", stamp)
                self.database.set_fact("reading", collection.reading)
                self.exports.settle()
            self.source, self.root = collection.source, collection.root
        for note in notes:
            progress.note(note)
        self.complete_fingerprints()

    def _reconcile(self, reading: Reading, respelled: Respelling) -> list[str]:
        old, notes = self.state.catalog, self._gone_with_changes(reading)
        self._notice("Tags that are now read differently", respelled.verdicts, respelled.renames)
        catalog, overruled = reconcile(
            self.state, reading, self.exports.unsettled(), *self.exports.own_changes(), respelled.renames
        )
        if not (self.exports.unsettled() or respelled.renames):
            dropped, told = overruled_edits(self.state, catalog)
            self._notice("Changed by another program", decisions=dropped)
            notes += told
        if save_catalog(self.database, catalog, old):
            self.state = self.state.with_catalog(catalog)
        self._notice("Images moved", decisions=moves_between(old.images, catalog.images))
        self._notice(
            "Changed by another program", new_verdicts(overruled, Answer.OVERRULED, "another program")
        )
        notes += list(map(str, respelled.problems[:LISTED_PROBLEMS]))
        if respelled.problems:
            self.database.set_fact("not_applied", [*map(list, self.not_applied + respelled.problems)])
            notes.append(f"{counted(len(respelled.problems), 'decision')} could not follow the new reading")
        if len(overruled):
            notes.append(
                f"another program changed {len(overruled)} reviewed tags against their verdicts: "
                "the files stand, and those tags are flagged for review"
            )
        return notes

    def _gone_with_changes(self, reading: Reading) -> list[str]:
        state, images = self.state, self.state.catalog.images
        gone = images.listed & ~reading.images.listed[: len(images.listed)]
        if not (gone.any() and state.log.batches):
            return []
        changes = images_of(np.setxor1d(state.wanted, state.catalog.in_files))
        if len(reading.images.listed) > len(images.listed):
            # A new file may be one of them, edited. Its exported verdicts can then no longer be undone.
            changes = np.union1d(changes, state.log.decided_images())
        paths = [images.paths[image] for image in np.unique(changes[gone[changes]]).tolist()]
        return [f"{some_of(paths)}: the picture is gone, so its changes wait for it to return"] * bool(paths)

    def _flag_doubted(self, matching: Matching) -> list[str]:
        """The verdicts wait for their own picture, and are put to the reviewer again for the new one."""
        if not matching.doubted:
            return []
        images, standing = self.state.catalog.images, self.state.standing
        heirs = np.full(len(images.paths), -1)
        heirs[list(matching.doubted.values())] = [matching.ids[place] for place in matching.doubted]
        keys = standing["key"][standing["answer"] != Answer.UNSURE]
        keys = keys[heirs[images_of(keys)] >= 0]
        flags = new_verdicts(
            pair_keys(heirs[images_of(keys)], tags_of(keys)), Answer.OVERRULED, "another picture"
        )
        self._notice("Other pictures under known names", flags)
        names = some_of([images.paths[image] for image in matching.doubted.values()])
        return [
            f"{names}: no longer the picture on which decisions were made; "
            "they are not applied to it, and its verdicts are flagged for review"
        ]

    def _notice(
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
        evidence, by_eye = state.catalog.evidence, state.log.decided_images(seen=True)
        retagged = images_of(evidence[np.isin(tags_of(evidence), [edit.tag for edit in state.given.edits])])
        for ids, looks in ((by_eye, True), (np.union1d(state.log.decided_images(), retagged), False)):
            self.fingerprints.complete(self.root, state.catalog.images, ids.tolist(), READ_LATER, looks)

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
