"""The verdicts that stand, and the steps that can be undone."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from PySide6.QtWidgets import QLineEdit

import tagfix
from tagfix.wording import counted
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import column, frame, label, row
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.viewer import Viewer

VERDICT_COLUMNS = {"Image": 0, "Tag": 0, "There?": 7, "How": 5, "Reviewer": 10, "Time": 15}


class HistoryPage(Page):
    queries = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.table, self.steps = Table("Verdicts", VERDICT_COLUMNS), Table("Steps", {"Step": 0, "Time": 15})
        self.title, self.viewer = label(role="title"), Viewer(controller.thumbnails)
        self.viewer.empty_text = "Each verdict is saved at once, and listed here."
        self.search = QLineEdit(
            placeholderText="Filter by tag, answer, reviewer or date", clearButtonEnabled=True
        )
        self.search.setAccessibleName("Filter the history")
        self.search.textChanged.connect(lambda: self.rebuild())
        self.search.returnPressed.connect(self.table.setFocus)
        self._verdicts: Sequence[tagfix.Verdict] = ()
        self._retract = controller.button("retract", "Retract", show_key=True)
        self._undo, self._redo = (
            controller.button("undo", "Undo", show_key=True),
            controller.button("redo", "Redo"),
        )
        files = (
            controller.button("import_verdicts", "Import…"),
            controller.button("save_verdicts", "Save as CSV…"),
        )
        steps = column(self.steps, row(self._undo, self._redo, None))
        below = frame(row(self.viewer, steps, grow=steps))
        below.setFixedHeight(12 * self.fontMetrics().height())
        self.viewer.setFixedWidth(below.height() * 4 // 3)
        heading = row(self.title, 20, self.search, self._retract, *files, grow=self.search)
        self.setLayout(column(heading, self.table, below, grow=self.table))
        self.home = self.table
        self.table.selectionModel().currentRowChanged.connect(self._show_image)
        self.table.activated.connect(
            lambda index: controller.image_chosen.emit(self._verdict(index.row()).image)
        )

    def handlers(self) -> Handlers:
        retract = {"retract": self._retract_selected} if self._verdicts else {}
        return {**retract, "find_tag": self.search.setFocus}

    def rebuild(self) -> None:
        history, place = self.controller.project.history, max(self.table.currentIndex().row(), 0)
        words = self.search.text()
        self._verdicts = history.verdicts(where=self.session.filters.where, words=words)
        done, undone = history.steps(words=words), history.undone_steps(words=words)

        def step_cells(place: int) -> tuple[str, str]:
            step = undone[place] if place < len(undone) else done[len(undone) - place - 1]
            return f"{'Undone: ' if place < len(undone) else ''}{step.label}", _local(step.time)

        self.title.setText(counted(len(self._verdicts), "verdict"))
        self.steps.show_rows(len(done) + len(undone), step_cells)
        self.table.show_rows(len(self._verdicts), self._verdict_cells)
        self.table.selectRow(min(place, len(self._verdicts) - 1))
        for button, possible in [
            (self._retract, self._verdicts),
            (self._undo, history.steps()),
            (self._redo, history.undone_steps()),
        ]:
            button.setEnabled(bool(possible))
        self._show_image()
        self.controller.moved.emit()

    def _verdict(self, place: int) -> tagfix.Verdict:
        return self._verdicts[-1 - place]

    def _verdict_cells(self, place: int) -> tuple[str, ...]:
        verdict = self._verdict(place)
        return (
            verdict.image,
            verdict.tag,
            verdict.present,
            verdict.origin,
            verdict.reviewer,
            _local(verdict.time),
        )

    def _show_image(self) -> None:
        place = self.table.currentIndex().row()
        self.viewer.show_image(self._verdict(place).image if place >= 0 else None)

    def _retract_selected(self) -> None:
        places = self.table.selected_rows()
        chosen = (self._verdict(place) for place in places)
        retractions = (tagfix.Verdict(v.image, v.tag, "retract", reviewer=v.reviewer) for v in chosen)
        self.controller.review(retractions, len(places))


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"
