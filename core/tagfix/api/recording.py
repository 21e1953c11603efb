"""The calls that record verdicts, and write them to the files."""

from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path

from tagfix.api.base import AnyPath
from tagfix.api.splits import Splits
from tagfix.export import exporter, restoring
from tagfix.export.exporter import ExportPlan
from tagfix.export.restoring import Restored
from tagfix.progress import Progress
from tagfix.review.history import History
from tagfix.review.verdict_files import read_verdicts
from tagfix.review.verdicts import Review, Verdict, record


class Recording(Splits):
    @cached_property
    def history(self) -> History:
        return History(self._store)

    def review(self, verdicts: Iterable[Verdict]) -> Review:
        """Record all the verdicts as one step, or none. A yes may bring in a new tag."""
        return record(self._store, list(verdicts))

    def review_files(self, *paths: AnyPath, encoding: str | None = None, settle: bool = False) -> Review:
        """Record the verdicts in these tables, all or none. `settle` makes them final."""
        verdicts, lines = read_verdicts(self._store.state, [Path(path) for path in paths], encoding, settle)
        label = f"{len(verdicts):,} verdicts from {', '.join(Path(path).name for path in paths)}"
        return record(self._store, verdicts, lines, label)

    def export(
        self,
        out: AnyPath | None = None,
        *,
        in_place: bool = False,
        format: str | None = None,
        accept_above: float | None = None,
        where: str | None = None,
        with_images: bool = False,
        keep_metadata: bool = False,
        without_leaks: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ExportPlan:
        """Write the tags with the verdicts applied, to a new file or folder or in place.

        `accept_above` also applies the suggestions at that probability or more; in place, they are
        recorded as bulk verdicts. With `dry_run` nothing is written until the plan's `write` is called.

        `where` limits the export to a query's images. A new place gets no excluded image, `with_images`
        copies the image files there too, and `without_leaks` keeps each group of duplicates in one split.
        Copied images lose their GPS position, stale keywords and removed text, unless `keep_metadata`.
        """
        progress = progress or Progress()
        self._store.require_own_work()
        target = exporter.target(None if out is None else Path(out), in_place, format)
        with self._store.reading:
            plan = ExportPlan(
                self._store,
                target,
                format,
                accept_above,
                progress,
                where=where,
                with_images=with_images,
                keep_metadata=keep_metadata,
                find_leaks=partial(self._leaked, progress) if without_leaks else None,
            )
            if not dry_run:
                plan.write(progress)
        return plan

    def restore(self, *, give_up: bool = False, progress: Progress | None = None) -> Restored:
        """Undo the last in-place export, byte for byte, and the bulk verdicts that it recorded.

        An export that could not be undone is tried again the next time. `give_up` passes over it instead.
        """
        return restoring.restore(self._store, give_up, progress or Progress())
