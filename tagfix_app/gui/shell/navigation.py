"""The bar at the side of the window: the places in the order of the work, and the buttons that learn."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

import tagfix
from tagfix_app.gui.shell.commands import COMMANDS, PAGE_NAMES, PLACES
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import column, label, row
from tagfix_app.gui.widgets.tasks import Task

WIDTH_IN_LETTERS = 19
COUNT_AFTER_MS = 600
"""A stream of verdicts does not wait for the counting."""


class Entry(QPushButton):
    """A place or a page, with the number of things that wait there."""

    def __init__(self, text: str, role: str) -> None:
        super().__init__(text)
        self.setProperty("role", role)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The keyboard has the Go menu.
        self.count = label(role="count")
        self.setLayout(row(None, self.count, 6))

    def nextCheckState(self) -> None:
        """Only turning to a page checks an entry."""

    def show_count(self, count: int) -> None:
        self.count.setText(f"{count:,}" if count else "")
        self.setAccessibleDescription(f"{count:,} waiting" if count else "")


class Navigation(QFrame):
    """Only the current place lists its pages."""

    def __init__(self, controller: Controller, learning: Task) -> None:
        super().__init__()
        self.setProperty("role", "side")
        self._session, self._learning = controller.session, learning
        self.places: dict[str, Entry] = {}
        self.pages: dict[str, Entry] = {}
        self._last_page = {place: pages[0].name for place, pages in PLACES.items()}
        entries: list[QWidget] = []
        for number, (place, pages) in enumerate(PLACES.items(), 1):
            self.places[place] = entry = Entry(f"{number}  {place}", "place")
            entry.setToolTip(", ".join(page.wording for page in pages))
            entry.clicked.connect(lambda _=False, place=place: controller.asked.emit(self._last_page[place]))
            entries.append(entry)
            for page in pages:
                self.pages[page.name] = entry = Entry(page.wording, "page")
                entry.setToolTip(page.tip)
                entry.clicked.connect(lambda _=False, name=page.name: controller.asked.emit(name))
                entries.append(entry)
        self.stop, self.learn = controller.button("stop", "Stop"), controller.button("learn", "Learn")
        self.results = controller.button("show_results", "New results", "primary")
        actions = column(self.results, self.stop, self.learn, spacing=6)
        self.setLayout(column(*entries, None, actions, margin=8, spacing=0))
        self.setFixedWidth(WIDTH_IN_LETTERS * self.fontMetrics().horizontalAdvance("0"))
        for changed in (learning.busy_changed, learning.stepped, controller.reset):
            changed.connect(self.show_state)
        self.show_state()
        self._counting = Task(self)
        self._count_soon = QTimer(self, singleShot=True, interval=COUNT_AFTER_MS)
        self._count_soon.timeout.connect(lambda: self._counting.start(self._count, self._show_counts))
        for changed in (controller.changed, controller.reset, controller.recounted):
            changed.connect(self._count_soon.start)

    def show_page(self, name: str) -> None:
        for place, pages in PLACES.items():
            here = COMMANDS[name] in pages
            self.places[place].setChecked(here)
            self.places[place].count.setVisible(not here)
            if here:
                self._last_page[place] = name
            for page in pages:
                self.pages[page.name].setVisible(here)
                self.pages[page.name].setChecked(page.name == name)
        self._count_soon.start()

    def show_state(self) -> None:
        self.stop.setVisible(self._learning.busy)
        self.learn.setVisible(not self._learning.busy)
        self.results.setVisible(self._session.waiting_iteration is not None)

    def _count(self, _: tagfix.Progress) -> dict[str, int]:
        return {name: count(self._session) for name in PAGE_NAMES if (count := COMMANDS[name].waiting)}

    def _show_counts(self, counts: dict[str, int]) -> None:
        for name, count in counts.items():
            self.pages[name].show_count(count)
        for place, pages in PLACES.items():
            self.places[place].show_count(sum(counts.get(page.name, 0) for page in pages))
