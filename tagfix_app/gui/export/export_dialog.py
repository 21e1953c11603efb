"""Shows what an export will change, and then writes it."""

from __future__ import annotations

from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QFileDialog, QRadioButton

import tagfix
from tagfix.formats import SHARD_FORMATS, WRITABLE_FORMATS
from tagfix.wording import counted
from tagfix_app.gui.review.bulk_dialog import USUAL_PERCENT, cost_of
from tagfix_app.gui.search.filter_bar import percent_box
from tagfix_app.gui.search.filters import NO_IMAGE
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import (
    TYPING_PAUSE_MS,
    ShortLabel,
    button,
    choice,
    column,
    frame,
    label,
    no_mnemonic,
    row,
)
from tagfix_app.gui.widgets.dialog import Dialog, Message, form
from tagfix_app.gui.widgets.fields import PathField
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.save_dialog import save_text
from tagfix_app.gui.widgets.task_progress import TaskProgress
from tagfix_app.gui.widgets.waiting_dialog import Waiting
from tagfix_app.gui.wording import percent, sentence

COLUMNS = {"Image": 0, "Change": 10, "Tag or caption": 0, "Probability": 11, "Decided by": 0}
CHANGES = {"add": "+ add", "remove": "− remove", "rename": "→ rename"}
ARRANGED = {"order": "new order", "caption": "new caption", "move": "new path", "face": "face name"}
MOST_WARNINGS = 8


def unused_name(source: Path, format: str) -> Path:
    """Beside the source, and of its kind. A table stands in for a format that tagfix only reads."""
    own = format in WRITABLE_FORMATS + SHARD_FORMATS
    if source.is_dir():
        folder, stem, suffix = (source.parent, source.name, "") if own else (source, "tags", ".csv")
    else:
        folder, stem, suffix = source.parent, source.stem, source.suffix if own else ".csv"
    # A dot in a folder's name would pass for a file's suffix.
    stem = stem if suffix else stem.replace(".", "-")
    names = (folder / f"{stem}-fixed{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(path for path in names if not path.exists())


class Export(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Export", "Export")
        self._controller = controller
        project, self._where = controller.project, controller.session.filters.where
        self.plan: tagfix.ExportPlan | None = None
        self.to_copy = QRadioButton("To a &new file or folder")
        self.to_copy.setChecked(True)
        self.in_place = QRadioButton("&In place, with a backup that File › Restore brings back")
        browse = {"Browse…": lambda: QFileDialog.getSaveFileName(self, "Export to", self.out.field.text())[0]}
        self.out: PathField = PathField(
            "Export to", str(unused_name(project.source, project.format)), "A new file or folder", browse
        )
        own = project.format if project.format in WRITABLE_FORMATS + SHARD_FORMATS else "csv"
        implied = f"As the name says, or else {own}"
        self.format = choice("Format", [(implied, None), *((f, f) for f in WRITABLE_FORMATS)])
        self.with_images = QCheckBox("&Copy the image files too")
        self.keep_metadata = QCheckBox("&Keep the copies' GPS positions and old keywords")
        self.without_leaks = QCheckBox("&Leave out images that have a duplicate in another split")
        self.only_query = QCheckBox(f"&Only the images of the query {no_mnemonic(self._where[:60])}")
        self.also_accept = QCheckBox("&Also apply the open suggestions of at least")
        self.also_accept.setEnabled(bool(controller.project.iterations))
        self.percent, self.cost = percent_box("Lowest probability", USUAL_PERCENT), ShortLabel(role="muted")
        self.summary, self.losses = label(role="heading", wrap=True), label(role="warning", wrap=True)
        self.table = Table("Changes", COLUMNS)
        self.save_list = button("Save the change list…", self._save_change_list)
        self.foot.insertWidget(0, self.save_list)
        self._task = self.new_task()
        self._pause = QTimer(self, singleShot=True, interval=2 * TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._replan)
        self._copy_fields = frame(
            column(
                form({"To": self.out, "Format": self.format}),
                row(self.with_images, 16, self.keep_metadata, None),
                self.without_leaks,
            )
        )
        self.fill(
            *(row(self.to_copy, 16, self.in_place, None), self._copy_fields, self.only_query),
            row(self.also_accept, self.percent, self.cost, grow=self.cost),
            *(self.summary, self.losses, self.table, TaskProgress(self._task)),
            grow=self.table,
        )
        self.only_query.setVisible(self._where not in ("", NO_IMAGE))
        self.without_leaks.setVisible(len(project.splits) > 1)
        self.resize(820, 600)
        for box in (self.with_images, self.keep_metadata, self.without_leaks, self.only_query):
            box.toggled.connect(self._choice_changed)
        for changed in (self.in_place.toggled, self.out.field.textChanged, self.format.currentIndexChanged):
            changed.connect(self._choice_changed)
        for changed in (self.also_accept.toggled, self.percent.valueChanged):
            changed.connect(self._choice_changed)
        self.to_copy.setFocus()
        self._offer_keep_metadata()
        self._replan()

    def confirm(self) -> None:
        assert self.plan
        plan = self.plan
        writing = Waiting(
            self, "Exporting", self._controller.holding_files(plan.write), lambda _: self._written(plan)
        )
        writing.rejected.connect(self._replan)
        writing.open()

    def _choice_changed(self) -> None:
        self._task.drop()
        self._forget_plan()
        self._offer_keep_metadata()
        self._pause.start()

    def _offer_keep_metadata(self) -> None:
        format = self.format.currentData() or self._controller.project.format
        self.keep_metadata.setEnabled(self.with_images.isChecked() or format == "embedded")

    def _forget_plan(self) -> None:
        self.plan = None
        self.confirm_button.setEnabled(False)
        self.save_list.setEnabled(False)

    def _replan(self) -> None:
        in_place, project = self.in_place.isChecked(), self._controller.project
        threshold = self.percent.value() / 100 if self.also_accept.isChecked() else None
        self._forget_plan()
        self._copy_fields.setEnabled(not in_place)
        self.percent.setEnabled(threshold is not None)
        self.cost.setText(cost_of(project.suggestions(min_probability=threshold)) if threshold else "")
        self.problem.hide()
        self.losses.hide()
        self.summary.setText("Nothing is written before you press Export")
        self.table.show_rows(0, lambda _: ())
        if in_place or self.out.path():
            copy = {
                "out": self.out.path(),
                "format": self.format.currentData(),
                "with_images": self.with_images.isChecked(),
                "keep_metadata": self.keep_metadata.isChecked(),
                "without_leaks": self.without_leaks.isChecked(),
            }
            plan = self._controller.holding_files(
                project.export,
                accept_above=threshold,
                where=self._where if self.only_query.isChecked() else None,
                dry_run=True,
                **({"in_place": True} if in_place else copy),
            )
            self._task.start(plan, self._show_plan)

    def _show_plan(self, plan: tagfix.ExportPlan) -> None:
        def cells(place: int) -> tuple[str, ...]:
            change = plan.changes[place]
            shown = dict.fromkeys(("rename", "face"), f"{change.tag} → {change.new_tag or '(no name)'}")
            shown["order"] = shown["move"] = change.new_tag
            shown["caption"] = " ".join(change.new_tag.split()) or "(removed)"
            action, tag = CHANGES.get(change.action, change.action), shown.get(change.action, change.tag)
            return change.image, action, tag, percent(change.probability), change.decided_by

        self.plan, self._known_skips = plan, len(plan.skipped)
        actions = Counter(change.action for change in plan.changes)
        done = {"add": "added", "remove": "removed", "rename": "renamed"}
        counts = ", ".join(f"{actions[action]:,} {word}" for action, word in done.items() if actions[action])
        changes = f"Tags: {counts}" if counts else "No tag changes"
        parts = [changes, *(counted(actions[kind], noun) for kind, noun in ARRANGED.items() if actions[kind])]
        self.summary.setText(" · ".join([*parts, f"{counted(len(plan.files), 'file')} to write"]))
        lines = [*plan.losses, *plan.warnings, *(f"Not written: {each}" for each in plan.skipped)]
        if len(lines) > MOST_WARNINGS:
            lines[MOST_WARNINGS:] = [f"And {len(lines) - MOST_WARNINGS:,} more"]
        self.losses.setText("\n".join(f"! {sentence(line)}" for line in lines))
        self.losses.setVisible(bool(lines))
        self.table.show_rows(len(plan.changes), cells)
        self.confirm_button.setEnabled(bool(plan.files))
        self.save_list.setEnabled(bool(plan.changes))

    def _written(self, plan: tagfix.ExportPlan) -> None:
        where = "in place" if self.in_place.isChecked() else f"to {self.out.path()}"
        self.accept()
        self._controller.take_in(keep_lists=True)
        self._controller.announced.emit(f"Exported {counted(len(plan.changes), 'change')} {where}")
        if missed := plan.skipped[self._known_skips :]:
            Message(self._controller.widget, "Not everything was written", "\n".join(missed)).open()

    def _save_change_list(self) -> None:
        assert self.plan
        plan = self.plan
        save = partial(save_text, self._controller, self, "Save the change list", "changes.csv")
        self.attempt(lambda: save(lambda _: plan.changes_csv()))
