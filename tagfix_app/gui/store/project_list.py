"""The start page's list of all projects, from which one can be opened or deleted."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

import tagfix
from tagfix.wording import counted
from tagfix_app.gui.widgets.basics import button, column, label, row
from tagfix_app.gui.widgets.dialog import Message
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.tasks import Task
from tagfix_app.sizes import megabytes

if TYPE_CHECKING:
    from tagfix.store import StoredProject


SHOWN_ROWS = 5


class ProjectList(QWidget):
    chosen = Signal(str)
    listed = Signal()

    def __init__(self) -> None:
        super().__init__()
        # A collection may be on a network drive that takes long to answer.
        self.task = Task(self)
        self.projects: list[StoredProject] = []
        self.table = Table("All projects", {"Collection": 0, "Tags": 16, "Size": 10, "": 6})
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.table.setFixedHeight((SHOWN_ROWS + 1) * self.table.verticalHeader().defaultSectionSize() + 8)
        self.table.activated.connect(lambda index: self._open(self.projects[index.row()]))
        self.delete = button("Delete the project…", self._ask)
        self._gone = label(role="muted")
        self.setLayout(column(self.table, row(self._gone, None, self.delete)))

    def refresh(self) -> None:
        self.task.start(lambda _: tagfix.projects(), self._show)

    def _show(self, projects: list[StoredProject]) -> None:
        def cells(place: int) -> tuple[str, ...]:
            each, folder = projects[place], Path(projects[place].collection)
            return (
                f"{folder.name}   ·   {folder.parent}",
                each.source,
                megabytes(each.bytes),
                "gone" * each.gone,
            )

        self.projects = projects
        self.table.show_rows(len(projects), cells)
        self.table.selectRow(0)
        self.delete.setEnabled(bool(projects))
        gone = sum(each.gone for each in projects)
        self._gone.setText(f"The collection of {counted(gone, 'project')} is gone or moved." * bool(gone))
        self.listed.emit()

    def _open(self, project: StoredProject) -> None:
        tag_file = Path(project.collection, project.source)
        self.chosen.emit(str(tag_file) if tag_file.is_file() else project.collection)

    def _ask(self) -> None:
        def delete(_: tagfix.Progress) -> list[StoredProject]:
            tagfix.delete_project(project.folder)
            return tagfix.projects()

        project = self.projects[self.table.currentIndex().row()]
        text = (
            f"This deletes all decisions, suggestions and backups for {project.source} in "
            f"{project.collection}, and cannot be undone. The images and their tags stay as they are."
        )
        Message(
            self, "Delete the project?", text, "Delete", lambda: self.task.start(delete, self._show)
        ).open()
