"""The bar at the side of the window: the pages, and the buttons that learn and export."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from tagfix_app.gui.shell.commands import PAGES
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import column, label
from tagfix_app.gui.widgets.tasks import Task


class Navigation(QFrame):
    def __init__(self, controller: Controller, learning: Task) -> None:
        super().__init__()
        self.setProperty("role", "side")
        self._session, self._learning = controller.session, learning
        self.pages: dict[str, QPushButton] = {}
        entries: list[QWidget] = []
        for section, pages in PAGES.items():
            entries.append(label(section, "section"))
            for page in pages:
                self.pages[page.name] = entry = controller.button(page.name, page.wording, "page")
                entry.setCheckable(True)
                entry.setAutoExclusive(True)
                entry.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The keyboard has the Go menu.
                entries.append(entry)
        self.stop, self.learn = controller.button("stop", "Stop"), controller.button("learn", "Learn")
        self.results = controller.button("show_results", "New results", "primary")
        actions = column(
            self.results, self.stop, self.learn, controller.button("export", "Export…"), spacing=6
        )
        self.setLayout(column(*entries, None, actions, margin=8, spacing=0))
        self.setFixedWidth(self.sizeHint().width())
        for changed in (learning.busy_changed, learning.stepped, controller.reset):
            changed.connect(self.show_state)
        self.show_state()

    def show_state(self) -> None:
        self.stop.setVisible(self._learning.busy)
        self.learn.setVisible(not self._learning.busy)
        self.results.setVisible(self._session.waiting_iteration is not None)
