"""The tabs of the pages, and the state of the learning."""

from collections.abc import Iterable

from PySide6.QtWidgets import QFrame, QTabBar

from tagfix_app.gui.parts.progress import TaskProgress
from tagfix_app.gui.parts.tasks import Task
from tagfix_app.gui.parts.widgets import row
from tagfix_app.gui.shell.commands import COMMANDS, key_of
from tagfix_app.gui.shell.controller import Controller


class TopBar(QFrame):
    def __init__(self, controller: Controller, pages: Iterable[str], learning: Task) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._session, self._learning = controller.session, learning
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Page")
        for name in pages:
            self.tabs.setTabToolTip(self.tabs.addTab(COMMANDS[name].wording), key_of(name))
        self.progress = TaskProgress(learning)
        self.progress.setMaximumWidth(34 * self.fontMetrics().height())
        self.stop, self.learn = controller.button("stop", "Stop"), controller.button("learn", "Learn")
        self.results = controller.button("show_results", "Show new results", "primary", show_key=True)
        parts = self.progress, self.stop, self.results, self.learn, controller.button("export", "Export…")
        layout = row(6, self.tabs, None, *parts, 10)
        layout.setStretchFactor(self.progress, 100)
        self.setLayout(layout)
        self.setFixedHeight(self.fontMetrics().height() + 26)
        for changed in (learning.busy_changed, learning.stepped, controller.reset):
            changed.connect(self.show_state)
        self.show_state()

    def show_state(self) -> None:
        self.stop.setVisible(self._learning.busy)
        self.learn.setVisible(not self._learning.busy)
        self.results.setVisible(self._session.waiting_iteration is not None)
