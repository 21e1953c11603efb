"""The page that is shown while no collection is open."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QApplication,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QStackedLayout,
    QTabBar,
    QWidget,
)

from tagfix_app.gui.store.project_list import ProjectList
from tagfix_app.gui.widgets.basics import button, column, frame, label, row
from tagfix_app.gui.widgets.task_progress import TaskProgress
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.wording import sentence, with_place_of_flags

WIDTH = 600


class StartPage(QWidget):
    asked = Signal(str)
    recent_chosen = Signal(str, str)

    def __init__(self, opening: Task) -> None:
        super().__init__()
        icon = QLabel()
        icon.setPixmap(QApplication.windowIcon().pixmap(72, 72))
        pitch = label(
            "Finds the missing and wrong tags of your images, and learns from your review.", "muted"
        )
        commands = {"open_folder": "Open a folder…", "open_file": "Open a tag file…"}
        commands |= {"open_with_options": "With options…", "demo": "Try the demo"}
        self.buttons = {name: button(text, partial(self.asked.emit, name)) for name, text in commands.items()}
        self.buttons["open_folder"].setProperty("role", "primary")
        for each in self.buttons.values():
            each.setAutoDefault(True)
        hint = label(
            "Or drop a folder or a tag file here. Your files are only read, until you export.", "muted"
        )
        self.problem = label(role="warning", wrap=True)
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.recent = QListWidget()
        self.recent.setAccessibleName("Recent collections")
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemActivated.connect(
            lambda item: self.recent_chosen.emit(*item.data(Qt.ItemDataRole.UserRole))
        )
        self.projects = ProjectList()
        self.projects.chosen.connect(lambda collection: self.recent_chosen.emit(collection, ""))
        self.projects.listed.connect(self._show_lists)
        self.projects.task.failed.connect(lambda error: self.show_problem(describe(error)))
        self.tabs, lists = QTabBar(drawBase=False, expanding=False), QStackedLayout()
        for title, part in (("Recent", frame(column(self.recent, None))), ("All projects", self.projects)):
            self.tabs.addTab(title)
            lists.addWidget(part)
        self.tabs.currentChanged.connect(lists.setCurrentIndex)
        self._lists = frame(column(self.tabs, lists))
        progress = TaskProgress(opening)
        self._busy = frame(row(progress, button("Cancel", opening.cancel), grow=progress))
        opening.busy_changed.connect(self._show_busy)
        heading = row(icon, column(None, label("tagfix", "title"), pitch, None, spacing=2), None, spacing=14)
        parts = heading, 6, row(*self.buttons.values()), hint, self._busy, self.problem, self._lists
        middle = frame(column(*parts, spacing=12))
        middle.setMinimumWidth(WIDTH)
        self.setLayout(column(None, row(None, middle, None), None, 40))
        self._show_busy(opening.busy)

    def show_recent(self, recent: list[list[str]]) -> None:
        self.recent.clear()
        for collection, project in recent:
            item = QListWidgetItem(f"{Path(collection).name}   ·   {Path(collection).parent}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, (collection, project))
        self.recent.setCurrentRow(0)
        self.recent.setFixedHeight(len(recent) * max(self.recent.sizeHintForRow(0), 0) + 4)
        self.tabs.setCurrentIndex(0 if recent else 1)
        self._show_lists()
        self.projects.refresh()
        (self.recent if recent else self.buttons["open_folder"]).setFocus()

    def show_problem(self, message: str) -> None:
        self.problem.setText(sentence(with_place_of_flags(message, "under “With options…”")))

    def _show_lists(self) -> None:
        self._lists.setVisible(bool(self.recent.count() or self.projects.projects))

    def _show_busy(self, busy: bool) -> None:
        self._busy.setVisible(busy)
        if busy:
            self.problem.clear()
