"""The inspector as a page. Its plots are slow to import, so that is done in the background, when asked."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import column, label
from tagfix_app.gui.widgets.page import Page, answer_handlers
from tagfix_app.gui.widgets.tasks import Task, describe

if TYPE_CHECKING:
    from tagfix_app.gui.explain.inspector_view import InspectorPage


class InspectPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.inspector: InspectorPage | None = None
        self.home = waiting = label("Loading the plots…", "muted")
        waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(waiting)
        self.setLayout(self._layout)
        task = Task(self)
        task.failed.connect(lambda error: waiting.setText(describe(error)))
        task.start(lambda _: import_module("pyqtgraph"), self._show_inspector)

    def rebuild(self) -> None:
        if self.inspector:
            self.inspector.refresh()

    def restate(self) -> None:
        if self.inspector:
            self.inspector.restate()

    def handlers(self) -> Handlers:
        grid = self.inspector.gallery.grid if self.inspector else None
        return answer_handlers(grid.answer) if grid and grid.count else {}

    def list_has_focus(self) -> bool:
        return self.inspector is not None and self.inspector.gallery.grid.hasFocus()

    def shutdown(self) -> None:
        if self.inspector:
            self.inspector.shutdown()

    def _show_inspector(self, _: object) -> None:
        from tagfix_app.gui.explain.inspector_view import InspectorPage

        self.home.hide()
        self.inspector = InspectorPage(self.controller)
        self.home = self.inspector.gallery.flipped
        self._layout.addWidget(self.inspector)
        if self.isVisible():
            self.home.setFocus()


def show_effect(controller: Controller) -> None:
    controller.show_results()
    page = controller.show_page("inspect")
    if page.inspector:
        page.inspector.show_since(None)
