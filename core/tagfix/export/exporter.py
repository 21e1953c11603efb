"""Plans an export, writes it, and takes the last in-place one back."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tagfix.errors import Cancelled, TagfixError
from tagfix.export import journal
from tagfix.export.changes import difference, edits_by_image
from tagfix.formats import plan_copy, plan_in_place
from tagfix.progress import Progress
from tagfix.project.exports import Export
from tagfix.project.log import NO_VERDICTS, Answer, Origin, new_verdicts
from tagfix.project.store import Store
from tagfix.review.suggestions import select
from tagfix.review.verdicts import login_name, with_context
from tagfix.spreadsheet import spreadsheet_csv


def target(out: Path | None, in_place: bool, format: str | None) -> Path | None:
    if (out is not None) == in_place:
        raise TagfixError("export needs either --out PATH or --in-place")
    if in_place and format is not None:
        raise TagfixError("an in-place export keeps the format: use --format with --out")
    return out and out.absolute()


class ExportPlan:
    """What an export will do. Nothing is written before `write`."""

    def __init__(
        self,
        store: Store,
        out: Path | None,
        format: str | None,
        accept_above: float | None,
        progress: Progress,
    ) -> None:
        collection = store.refresh(progress)
        self._store, self._in_place, self._state = store, out is None, store.state
        self._accept_above = accept_above
        self._bulk = NO_VERDICTS if accept_above is None else _bulk_verdicts(store, accept_above)
        self._difference = difference(self._state.supposing(self._bulk))
        self.changes = self._difference.changes()
        """Every change to a tag, by image."""
        edits = edits_by_image(self.changes)
        self._plan = plan_copy(collection, edits, out, format) if out else plan_in_place(collection, edits)
        self.files = [file.path for file in self._plan.files]
        """The files that will be written."""
        self.losses = list(self._plan.losses)
        """What the target format cannot hold, a sentence each."""

    def changes_csv(self) -> str:
        """The change list, for a spreadsheet."""
        rows = [("image", "tag", "action", "new_tag", "probability", "decided_by")]
        for change in self.changes:
            probability = "" if math.isnan(change.probability) else f"{change.probability:.4f}"
            rows.append(
                (change.image, change.tag, change.action, change.new_tag, probability, change.decided_by)
            )
        return spreadsheet_csv(rows)

    def write(self, progress: Progress | None = None) -> None:
        """In place, a file that has changed since the plan was made stops it, and nothing is written."""
        progress = progress or Progress()
        if not self._in_place:
            journal.write_new(self._plan, progress)
        elif self.files:
            self._write_in_place(progress)

    def _write_in_place(self, progress: Progress) -> None:
        store = self._store
        store.database.require_writer()
        with store.lock:
            if store.state.log is not self._state.log:
                raise TagfixError("the review has gone on since this export was planned: plan it again")
            with store.transaction():
                label = f"Accept {len(self._bulk):,} suggestions above {self._accept_above}"
                batch = store.append(label, self._bulk) if len(self._bulk) else None
                export = store.exports.begin(self._difference.added, self._difference.removed, batch)
        try:
            journal.write_in_place(self._plan, store.home, export.backup, progress)
        except (TagfixError, Cancelled):
            # If the disk is too full even for this, the export stays on record for `restore`.
            with suppress(TagfixError):
                if not journal.has_written(store.home, export.backup):
                    _forget(store, export)
            raise
        store.refresh(Progress())
        # Tags written into an image change its hash.
        store.fingerprint(np.concatenate([self._difference.added, self._difference.removed]))


@dataclass(frozen=True)
class Restored:
    files: list[Path]
    """The files that have their old bytes again."""
    changed_since: list[Path]
    """The files that were left alone, because another program changed them after the export."""
    backup: Path
    """The folder that keeps what the files held before the export."""


def restore(store: Store, progress: Progress) -> Restored:
    store.database.require_writer()
    export = store.exports.last_unrestored()
    if export is None:
        raise TagfixError(f"{store.source.path}: there is no in-place export to undo")
    with suppress(TagfixError):  # Files that cannot be read any more are the best reason to restore.
        store.refresh(progress)
    store.exports.mark(export, "restoring")
    files, changed_since = journal.restore(store.home, export.backup, progress)
    with suppress(TagfixError):
        store.refresh(Progress())
    _forget(store, export)
    return Restored(files, changed_since, export.backup)


def _forget(store: Store, export: Export) -> None:
    with store.transaction():
        if export.batch is not None:
            store.append("Restore the files", kind="revert", target=export.batch)
        store.exports.mark(export, "restored")


def _bulk_verdicts(store: Store, threshold: float) -> np.ndarray:
    iteration = store.last_iteration()
    pairs = select(store, store.state, iteration, {"min_probability": threshold})
    # Another program has overruled a reviewer here, so only a reviewer decides.
    pairs = pairs.take(store.state.answers(pairs.keys) != Answer.OVERRULED)
    entries = new_verdicts(
        pairs.keys, np.where(pairs.given, Answer.NO, Answer.YES), login_name(), Origin.BULK
    )
    return with_context(store, entries)
