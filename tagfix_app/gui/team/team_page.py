"""The lead's page: whose shares have come back, and how reliable each person is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, column, label, no_mnemonic, row
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.tasks import Task, describe

if TYPE_CHECKING:
    from tagfix.team import Assignment, Person

SHARE_COLUMNS = {"Reviewer": 14, "Questions": 12, "Also with others": 17, "Answered": 0}
PEOPLE_COLUMNS = {"Name": 14, "Kind": 17, "Answers": 8, "Accuracy": 10, "95% interval": 12, "Most often": 0}
NOBODY = "Annotators whom the files name, and reviewers who have answered, are compared here."
TOO_FEW = "too few answers could be checked to tell how reliable they are"
LONGEST_NAME = 18


class TeamPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.people: Sequence[Person] = ()
        self.shares, self.table = Table("Shares", SHARE_COLUMNS), Table("People", PEOPLE_COLUMNS)
        self.shares.setMaximumHeight(9 * self.fontMetrics().height())
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.habits, self.task = label(NOBODY, "muted", wrap=True), Task(self)
        self.aside = button("Set aside", self._toggle_aside)
        self.aside.setEnabled(False)
        self.divide = controller.button("assign", "Divide the work…", "primary")
        files = self.divide, controller.button("import_verdicts", "Pool the answers…")
        self.setLayout(
            column(
                *(row(label("Shares", "title"), None, *files), self.shares, 6),
                *(row(label("Who is reliable", "title"), None, self.aside), self.table, self.habits),
                grow=self.table,
            )
        )
        self.home = self.table
        self.task.failed.connect(lambda error: controller.warned.emit(describe(error)))
        self.table.selectionModel().currentRowChanged.connect(self._show_person)

    @property
    def person(self) -> Person | None:
        place = self.table.currentIndex().row()
        return self.people[place] if place >= 0 else None

    def rebuild(self) -> None:
        project = self.controller.project
        self.task.start(lambda _: (project.team.assignments(), project.team.people()), self._show_lists)

    def _show_lists(self, lists: tuple[list[Assignment], list[Person]]) -> None:
        chosen = self.person and (self.person.name, self.person.kind)
        shares, self.people = lists
        self.shares.show_rows(len(shares), lambda place: _share_cells(shares[place]))
        self.table.show_rows(len(self.people), lambda place: _person_cells(self.people[place]))
        listed = [(each.name, each.kind) for each in self.people]
        self.table.selectRow(listed.index(chosen) if chosen in listed else 0)
        self._show_person()

    def _show_person(self) -> None:
        person = self.person
        self.aside.setEnabled(person is not None and person.kind == "reviewer")
        if person is None:
            self.habits.setText(NOBODY)
            return
        habits = TOO_FEW if math.isnan(person.accuracy) else "; ".join(person.habits) or "no mistake recurs"
        self.habits.setText(f"{person.name}: {habits}.")
        name = no_mnemonic(person.name[:LONGEST_NAME])
        self.aside.setText(f"Count {name} again" if person.set_aside else f"Set {name} aside")

    def _toggle_aside(self) -> None:
        if person := self.person:
            set_aside = partial(self.controller.project.history.set_aside, person.name, not person.set_aside)
            self.controller.attempt(lambda: self.controller.edit_vocabulary(set_aside))


def _share_cells(share: Assignment) -> tuple[str, ...]:
    return share.reviewer, *(f"{count:,}" for count in (share.questions, share.common, share.answered))


def _person_cells(person: Person) -> tuple[str, ...]:
    figures = "Cannot tell", ""
    if not math.isnan(person.accuracy):
        figures = f"{person.accuracy:.0%}", f"{math.floor(100 * person.low)}–{math.ceil(100 * person.high)}%"
    kind = person.kind + ", set aside" * person.set_aside
    return person.name, kind, f"{person.answers:,}", *figures, "".join(person.habits[:1])
