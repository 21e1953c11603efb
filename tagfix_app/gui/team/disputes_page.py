"""The pairs on which reviewers differ: who said what, and the lead's final word."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from tagfix.wording import counted
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, column, frame, label, row
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tagfix.team import Dispute

COLUMNS = {"Image": 0, "Tag": 0, "Yes : no": 8}
ANSWERS = {"yes": "It is there", "no": "It is not there"}


class DisputesPage(Page):
    queries = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.disputes: Sequence[Dispute] = ()
        self.table, self.viewer = Table("Disputes", COLUMNS), Viewer(controller.thumbnails)
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.viewer.empty_text = "Where reviewers' answers differ, you see here who said what, and settle it."
        self.title, self.question = label(role="title"), ShortLabel(role="title")
        self.votes, self.outcome = label(role="heading", wrap=True), label(role="muted", wrap=True)
        for each in (self.question, self.votes, self.outcome):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._buttons = [controller.button(name, text, show_key=True) for name, text in ANSWERS.items()]
        answers = row(None, *self._buttons, None)
        picture = column(self.question, self.viewer, self.votes, self.outcome, answers, grow=self.viewer)
        listing = column(self.title, self.table, grow=self.table)
        self.setLayout(column(controller.splitter("disputes", (frame(listing), 340), (frame(picture), None))))
        self.home = self.table
        self.table.selectionModel().currentRowChanged.connect(self._show_dispute)

    @property
    def dispute(self) -> Dispute | None:
        place = self.table.currentIndex().row()
        return self.disputes[place] if place >= 0 else None

    def handlers(self) -> Handlers:
        answers = {name: partial(self._settle, name) for name in ANSWERS}
        return {**answers, **self.viewer.handlers()} if self.disputes else {}

    def rebuild(self) -> None:
        place = max(self.table.currentIndex().row(), 0)
        self.disputes = self.controller.project.team.disputes(where=self.session.filters.where)
        self.title.setText(counted(len(self.disputes), "dispute"))
        self.table.show_rows(len(self.disputes), self._cells)
        self.table.selectRow(min(place, len(self.disputes) - 1))
        self._show_dispute()
        self.controller.moved.emit()

    def return_to(self, image: str, tag: str) -> None:
        places = range(min(self.table.currentIndex().row() + 1, len(self.disputes) - 1), -1, -1)
        for place in places:
            if (self.disputes[place].image, self.disputes[place].tag) == (image, tag):
                self.table.selectRow(place)
                return

    def _cells(self, place: int) -> tuple[str, ...]:
        dispute = self.disputes[place]
        return dispute.image, dispute.tag, " : ".join(str(len(dispute.said(each))) for each in ANSWERS)

    def _show_dispute(self) -> None:
        dispute = self.dispute
        self.viewer.show_image(dispute.image if dispute else None)
        for each in (self.question, self.votes, self.outcome, *self._buttons):
            each.setVisible(dispute is not None)
        if dispute:
            self.question.setText(f"Does this show “{dispute.tag}”?")
            said = (f"{answer.capitalize()}: {', '.join(dispute.said(answer))}" for answer in ANSWERS)
            self.votes.setText("     ·     ".join(said))
            grounds = "On a tie the file stands" if dispute.is_tied else "The majority stands"
            has = "has" if dispute.present else "lacks"
            self.outcome.setText(f"{grounds}, so the image {has} the tag for now. Your answer is final.")

    def _settle(self, answer: str) -> None:
        if dispute := self.dispute:
            self.controller.review([dispute.settled(answer)])
