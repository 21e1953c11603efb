"""Plans an export, and writes it."""

import math
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from tagfix import duplicates
from tagfix.collection import Collection
from tagfix.errors import Cancelled, TagfixError
from tagfix.export import journal
from tagfix.export.changes import Change, Difference
from tagfix.export.keywords import Keywords
from tagfix.export.part import chosen_images
from tagfix.export.removals import removals
from tagfix.export.restoring import take_back_verdicts
from tagfix.export.unwritten import failures, waiting
from tagfix.formats import WritePlan, find_target, format_named, plan_copy, plan_in_place
from tagfix.keys import holds, images_of
from tagfix.progress import Progress
from tagfix.review.replacements import halves_note, whole_changes
from tagfix.review.suggestions import select
from tagfix.review.verdicts import completed, login_name
from tagfix.spreadsheet import spreadsheet_csv
from tagfix.store.arrangement import FORMER_CAPTION, caption_decision
from tagfix.store.log import NO_VERDICTS, Answer, Origin, new_verdicts
from tagfix.store.store import Store
from tagfix.store.tag_edits import edited
from tagfix.store.unexported import note_copy
from tagfix.wording import counted, some_of

_PART_WRITTEN = {"order": "order", "caption": "text"}


def checked_target(out: Path | None, in_place: bool, format: str | None) -> Path | None:
    if (out is not None) == in_place:
        raise TagfixError("export needs either --out PATH or --in-place")
    if in_place and format is not None:
        raise TagfixError("an in-place export keeps the format: use --format with --out")
    return out and out.absolute()


class ExportPlan:
    """What an export will do. Nothing is written before `write`, and later decisions wait for the next."""

    def __init__(
        self,
        store: Store,
        out: Path | None,
        format: str | None,
        accept_above: float | None,
        progress: Progress,
        *,
        where: str | None = None,
        with_images: bool = False,
        keep_metadata: bool = False,
        without_leaks: bool = False,
    ) -> None:
        if (with_images or without_leaks) and not out:
            raise TagfixError("--with-images and --without-leaks make a new data set: use them with --out")
        self._store, self._out, self._accept_above, self._where = store, out, accept_above, where
        with store.reading:
            collection = store.refresh(progress)
            leaks = duplicates.leaked_images(store, progress) if without_leaks else None
            with store.lock:
                self._state = state = store.state
                chosen, omitted = chosen_images(store, where, out is None, leaks)
                self._bulk, left_out = _bulk_verdicts(store, accept_above, chosen)
        self._covered = chosen | ~state.catalog.images.listed | state.excluded
        decided = state.supposing(self._bulk)
        source = collection.source
        goal = find_target(source, out, format).format if out else format_named(source.format)
        self._difference = Difference(decided, collection, chosen)
        keywords = Keywords(decided, collection, goal)
        keywords.extend(self._difference)
        edits = self._difference.edits
        if out:
            ids = state.catalog.images.ids
            only = {item.path for item in collection.items if chosen[ids[item.path]]}
            self._plan = plan_copy(
                collection,
                edits,
                out,
                format,
                only,
                with_images,
                keep_metadata=keep_metadata,
                one_split_each=without_leaks,
                removals=partial(removals, decided),
            )
        else:
            self._plan = plan_in_place(collection, edits)
        self.changes = _as_planned(self._difference.changes, self._plan)
        """Every change to a tag, its path, a face's name, the order of the tags or a caption, by image."""
        self.files = [file.path for file in self._plan.files]
        """The files that will be written."""
        self.losses = self._plan.losses + keywords.losses()
        """What the target format cannot hold, a sentence each."""
        self.warnings = omitted + self._plan.warnings + left_out
        """What to know before writing, a sentence each."""
        self.failed = failures(decided, chosen, self._plan)
        """The decisions that a file cannot take, and why, a sentence each. `write` may add to them."""
        self._waiting = waiting(decided, chosen)

    @property
    def skipped(self) -> list[str]:
        """A sentence for the decisions that wait for a picture or a review, and then those of `failed`."""
        return self._waiting + self.failed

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
        number = None
        if self._out:
            journal.write_new(self._plan, progress, self._out)
            if not self._where:
                note_copy(self._store, self._state)
        elif self.files:
            with self._store.reading:
                number = self._write_in_place(progress)
        self._store.arrivals.note_export(self._covered, number)

    def _write_in_place(self, progress: Progress) -> int:
        """Gives the export's number."""
        store, planned = self._store, self._difference
        store.database.require_writer()
        self._require_same_pictures()
        with store.transaction():
            bulk = self._still_open()
            label = f"Accept {len(bulk):,} suggestions above {self._accept_above}"
            batch = store.append(label, bulk) if len(bulk) else None
            ids = self._state.catalog.images.ids
            if former := {ids[each.image]: each.tag for each in self.changes if each.action == "caption"}:
                decisions = [caption_decision(former, "", FORMER_CAPTION)]
                store.append("Captions before an export", kind="notice", decisions=decisions)
            export = store.exports.begin(planned.added, planned.removed, batch)
        try:
            journal.write_in_place(self._plan, store.home, export.backup, progress)
        except (TagfixError, Cancelled):
            # If the disk is too full even for this, the export stays on record for `restore`.
            with suppress(TagfixError):
                if not journal.has_written(store.home, export.backup):
                    with store.transaction():
                        take_back_verdicts(store, export)
                        store.exports.mark(export, "restored")
            raise
        store.fingerprints.rewritten(store.root, store.state.catalog.images, self.files)
        collection = store.refresh(Progress())
        store.exports.mark(export, "finished")
        self._check_files(collection)
        return export.number

    def _require_same_pictures(self) -> None:
        then, now = self._state.catalog.images, self._store.state.catalog.images
        ids = np.array([then.ids[path] for path in {change.image for change in self.changes}], np.int64)
        moved = [image for image in ids.tolist() if now.ids.get(then.paths[image]) != image]
        if changed := moved or self._store.replaced(ids):
            raise TagfixError(
                f"{then.paths[changed[0]]}: has changed since the export was planned; export again"
            )

    def _still_open(self) -> np.ndarray:
        """The bulk verdicts, after what the reviewer has decided since the plan."""
        state, position, bulk = self._store.state, self._state.log.position, self._bulk.copy()
        bulk["key"] = edited(bulk["key"], position, state.given.edits)
        since = state.standing_keys[state.standing["position"] > position]
        return bulk[(bulk["key"] >= 0) & ~holds(since, bulk["key"])]

    def _check_files(self, collection: Collection) -> None:
        """Say if the files, read again, lack a change that was to be written."""
        state = self._store.state
        written = np.zeros(len(state.catalog.images.paths), bool)
        written[[self._state.catalog.images.ids[change.image] for change in self.changes]] = True
        pending = Difference(state, collection, written)
        Keywords(state, collection, format_named(collection.source.format)).extend(pending)
        left = {(change.image, str(change)) for change in pending.changes}
        if missed := [each.image for each in self.changes if left and (each.image, str(each)) in left]:
            what = f"{counted(len(missed), 'change')} on {some_of(sorted(set(missed)))}"
            self.failed.append(f"{what}: the file does not read back as decided.")


def _as_planned(changes: list[Change], plan: WritePlan) -> list[Change]:
    """By image, without what the format leaves out, and with what it adds."""
    kept = [
        change
        for change in changes
        if change.image not in plan.skipped and _PART_WRITTEN.get(change.action) not in plan.ignored
        if change.action != "caption" or change.image not in plan.skipped_captions
    ]
    cause = "the name of its folder"
    added = [Change(image, words, "add", "", math.nan, cause) for image, words in plan.triggers.items()]
    return sorted(added + kept, key=lambda change: change.image)


def _bulk_verdicts(store: Store, threshold: float | None, chosen: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The accepted suggestions, and a sentence for each kind that was left out."""
    if threshold is None:
        return NO_VERDICTS, []
    iteration = store.last_iteration()
    pairs = select(store, store.state, iteration, {"min_probability": threshold})
    # Another program has overruled a reviewer here, so only a reviewer decides.
    pairs = pairs.take((store.state.answers(pairs.keys) != Answer.OVERRULED) & chosen[images_of(pairs.keys)])
    answers = np.where(pairs.given, Answer.NO, Answer.YES)
    entries, halves = whole_changes(store, new_verdicts(pairs.keys, answers, login_name(), Origin.BULK))
    entries, notes = completed(store, entries)
    unlearned = np.setdiff1d(np.flatnonzero(chosen & ~store.state.excluded), iteration.image_ids)
    if len(unlearned):
        notes.append(
            f"Nothing is accepted on {counted(len(unlearned), 'image')} that the model has not learned: "
            "use `tagfix run` first."
        )
    return entries, notes + [halves_note(halves)] * bool(halves)
