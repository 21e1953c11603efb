"""Shows what an export will change, and then writes it."""

from __future__ import annotations

from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QFileDialog, QRadioButton

import tagfix
from tagfix_app.gui.dialogs.base import Dialog, Message, form
from tagfix_app.gui.dialogs.bulk import USUAL_PERCENT, cost_of
from tagfix_app.gui.dialogs.saving import save_text
from tagfix_app.gui.dialogs.waiting import Waiting
from tagfix_app.gui.parts.fields import PathField
from tagfix_app.gui.parts.filter_bar import TYPING_PAUSE_MS, percent_box
from tagfix_app.gui.parts.progress import TaskProgress
from tagfix_app.gui.parts.table import Table
from tagfix_app.gui.parts.widgets import ShortLabel, button, choice, frame, label, row
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.state.wording import percent, sentence
from tagfix_app.plurals import counted

COLUMNS = {"Image": 0, "Change": 10, "Tag": 0, "Probability": 11, "Decided by": 0}
CHANGES = {"add": "+ add", "remove": "− remove", "rename": "→ rename"}
MOST_WARNINGS = 8


def unused_name(source: Path) -> Path:
    like = source / "tags.csv" if source.is_dir() else source
    names = (like.with_stem(f"{like.stem}-fixed{f'-{n}' if n > 1 else ''}") for n in count(1))
    return next(path for path in names if not path.exists())


class Export(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Export", "Export")
        self._controller = controller
        self.plan: tagfix.ExportPlan | None = None
        self.to_copy = QRadioButton("To a &new file or folder")
        self.to_copy.setChecked(True)
        self.in_place = QRadioButton("&In place, with a backup that File › Restore brings back")
        browse = {"Browse…": lambda: QFileDialog.getSaveFileName(self, "Export to", self.out.field.text())[0]}
        self.out: PathField = PathField(
            "Export to", str(unused_name(controller.project.source)), "A new file or folder", browse
        )
        self.format = choice(
            "Format", [("As the name says", None), *((f, f) for f in tagfix.WRITABLE_FORMATS)]
        )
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
        self._copy_fields = frame(form({"To": self.out, "Format": self.format}))
        self.fill(
            *(row(self.to_copy, 16, self.in_place, None), self._copy_fields),
            row(self.also_accept, self.percent, self.cost, grow=self.cost),
            *(self.summary, self.losses, self.table, TaskProgress(self._task)),
            grow=self.table,
        )
        self.resize(820, 580)
        for changed in (self.in_place.toggled, self.out.field.textChanged, self.format.currentIndexChanged):
            changed.connect(self._choice_changed)
        for changed in (self.also_accept.toggled, self.percent.valueChanged):
            changed.connect(self._choice_changed)
        self.to_copy.setFocus()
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
        self._pause.start()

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
            where = (
                {"in_place": True}
                if in_place
                else {"out": self.out.path(), "format": self.format.currentData()}
            )
            plan = self._controller.holding_files(
                project.export, accept_above=threshold, dry_run=True, **where
            )
            self._task.start(plan, self._show_plan)

    def _show_plan(self, plan: tagfix.ExportPlan) -> None:
        def cells(place: int) -> tuple[str, ...]:
            change = plan.changes[place]
            tag = f"{change.tag} → {change.new_tag}" if change.new_tag else change.tag
            return change.image, CHANGES[change.action], tag, percent(change.probability), change.decided_by

        self.plan, self._known_skips = plan, len(plan.skipped)
        actions = Counter(change.action for change in plan.changes)
        done = {"add": "added", "remove": "removed", "rename": "renamed"}
        counts = ", ".join(f"{actions[action]:,} {word}" for action, word in done.items() if actions[action])
        changes = f"Tags: {counts}" if counts else "No tag changes"
        self.summary.setText(f"{changes} · {counted(len(plan.files), 'file')} to write")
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
        self._controller.said.emit(f"Exported {counted(len(plan.changes), 'change')} {where}")
        if missed := plan.skipped[self._known_skips :]:
            Message(self._controller.widget, "Not everything was written", "\n".join(missed)).open()

    def _save_change_list(self) -> None:
        assert self.plan
        plan = self.plan
        save = partial(save_text, self._controller, self, "Save the change list", "changes.csv")
        self.attempt(lambda: save(lambda _: plan.changes_csv()))
