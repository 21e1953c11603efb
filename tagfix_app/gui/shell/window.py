"""The main window: it opens and closes collections, and passes each command to whoever handles it."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMainWindow, QMenu, QStackedWidget

import tagfix
from tagfix.wording import counted
from tagfix_app.demo_folder import default_demo_folder
from tagfix_app.gui import theme
from tagfix_app.gui.formats.reading_dialog import Choose, OpenWithOptions
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.help_dialogs import About, Keys
from tagfix_app.gui.shell.menus import Menus
from tagfix_app.gui.shell.opening import Opening
from tagfix_app.gui.shell.preferences import Preferences
from tagfix_app.gui.shell.request import Request
from tagfix_app.gui.shell.session import Session
from tagfix_app.gui.shell.start_page import StartPage
from tagfix_app.gui.widgets.basics import ShortLabel, button, frame, label, row
from tagfix_app.gui.widgets.dialog import Message
from tagfix_app.gui.widgets.tasks import describe

if TYPE_CHECKING:
    from tagfix_app.gui.shell.workspace import Workspace

USUAL_SIZE = QSize(1440, 900)
TITLE_BAR = QSize(0, 40)
UNEXPORTED = "Your changes to {} are saved in the project, but no export has written them to files yet."


class Window(QMainWindow):
    def __init__(self, opening: Opening) -> None:
        super().__init__()
        self.preferences = Preferences.load()
        theme.apply(self.preferences.theme)
        self.workspace: Workspace | None = None
        self.opening = opening
        self.start = StartPage(opening.task)
        self.menus = Menus(self, self.preferences, self.perform, self._open_recent, self._may_act_at_cursor)
        self.said, self.standing = ShortLabel(role="muted"), label(role="muted")
        self._stack = QStackedWidget()
        self._stack.addWidget(self.start)
        self.setCentralWidget(self._stack)
        self.statusBar().setContentsMargins(10, 0, 10, 0)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.said, 1)
        self._progress_place = row()
        self.statusBar().addPermanentWidget(frame(self._progress_place))
        self.statusBar().addPermanentWidget(self.standing)
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.preferences.layout("window")):
            self.resize((self.screen().availableSize() - TITLE_BAR).boundedTo(USUAL_SIZE))
        self.start.asked.connect(self.perform)
        self.start.recent_chosen.connect(self._open_recent)
        opening.opened.connect(self._show_project)
        opening.task.failed.connect(self._opening_failed)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self.close_collection()

    def open(self, request: Request) -> None:
        self.close_collection()
        self.opening.start(request)

    def close_collection(self) -> None:
        if workspace := self.workspace:
            workspace.controller.settling.emit()
            self.workspace = None
            for dialog in workspace.findChildren(QDialog):
                dialog.hide()
            workspace.shutdown()
            self._stack.removeWidget(workspace)
            workspace.progress.deleteLater()
            workspace.deleteLater()
            QTimer.singleShot(0, gc.collect)  # Its arrays are old, and may be large.
        self.setWindowTitle("tagfix")
        self.said.clear()
        self.start.show_recent(self.preferences.recent)
        self._show_standing()

    def perform(self, command: str) -> None:
        if handler := self._handlers().get(command):
            if self.workspace:
                self.workspace.controller.settling.emit()
                self.workspace.controller.attempt(handler)
            else:
                handler()

    def closeEvent(self, event: QCloseEvent) -> None:
        """The title bar's button asks first. A call of `close` does not."""
        if event.spontaneous() and self._warn_of_unexported(self.close):
            event.ignore()
            return
        self.preferences.keep_layout("window", self.saveGeometry())
        self.preferences.save()
        self.hide()  # An iteration may take a moment to stop.
        self.opening.shutdown()
        self.start.projects.task.shutdown()
        self.close_collection()
        for dialog in self.findChildren(QDialog):
            dialog.reject()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Several files stand for their folder."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.open(Request(paths[0] if len(paths) == 1 else paths[0].parent))
        event.acceptProposedAction()

    def _leave(self, close: Callable[[], object]) -> None:
        if not self._warn_of_unexported(close):
            close()

    def _warn_of_unexported(self, close: Callable[[], object]) -> bool:
        """Whether there was anything to warn of. The dialog then calls `close`, or does not."""
        if not self.workspace:
            return False
        self.workspace.controller.settling.emit()
        if images := self.workspace.controller.project.history.unexported_images():
            text = UNEXPORTED.format(counted(images, "image"))
            question = Message(self, "Not yet exported", text, "Close", close)
            export = button("Export…", question.reject)
            export.clicked.connect(lambda: self.perform("export"))
            question.foot.insertWidget(0, export)
            question.open()
        return bool(images)

    def _handlers(self) -> Handlers:
        own: Handlers = {
            "open_folder": lambda: self._open_chosen(QFileDialog.getExistingDirectory(self, "Open a folder")),
            "open_file": lambda: self._open_chosen(QFileDialog.getOpenFileName(self, "Open a tag file")[0]),
            "open_with_options": self._ask_for_options,
            "demo": self._open_demo,
            "keys": lambda: Keys(self).open(),
            "about": lambda: About(self).open(),
            "quit": lambda: self._leave(self.close),
        }
        if self.workspace and self.workspace.controller.project.is_inside_collection:
            own = {**own, "move_project": self._move_project}
        return (
            {**own, "close": lambda: self._leave(self.close_collection), **self.workspace.handlers()}
            if self.workspace
            else own
        )

    def _offer_menu(self, commands: Sequence[str], place: QPoint) -> None:
        offered = self._handlers()
        if actions := [self.menus.actions[name] for name in commands if name in offered]:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions(actions)
            menu.popup(place)

    def _may_act_at_cursor(self, command: str) -> bool:
        if self.workspace and not self.workspace.page.takes_key(command):
            self.said.setText("Nothing was changed: that key works only in the list that it changes")
            return False
        return True

    def _open_chosen(self, path: str) -> None:
        if path:
            self.open(Request(Path(path)))

    def _open_recent(self, collection: str, project: str) -> None:
        self.open(Request(Path(collection), Path(project) if project else None))

    def _move_project(self) -> None:
        if request := self.opening.request:
            self.open(replace(request, project=None, move_project=True))

    def _open_demo(self) -> None:
        self.close_collection()
        self.opening.start_demo(default_demo_folder())

    def _ask_for_options(self) -> None:
        request = self.opening.request
        if request and self.workspace:
            request = replace(request, options=self.workspace.controller.project.options)
        OpenWithOptions(self, request, self.open).open()

    def _opening_failed(self, error: Exception) -> None:
        if isinstance(error, tagfix.ChoiceNeeded) and self.opening.request:
            Choose(self, self.opening.request, error, self.open).open()
        else:
            self.start.show_problem(describe(error))

    def _show_project(self, request: Request, session: Session, notes: list[str]) -> None:
        from tagfix_app.gui.shell.workspace import Workspace  # The start page does not wait for numpy.

        self.workspace = workspace = Workspace(session, self.preferences)
        project = str(request.project.absolute()) if request.project else ""
        self.preferences.add_recent(str(request.collection.absolute()), project)
        self.setWindowTitle(f"{request.collection.absolute().name} – tagfix")
        workspace.changed.connect(self._show_standing)
        workspace.controller.asked.connect(self.perform)
        workspace.controller.said.connect(self.said.setText)
        workspace.controller.menu_asked.connect(self._offer_menu)
        self._stack.setCurrentIndex(self._stack.addWidget(workspace))
        self._progress_place.addWidget(workspace.progress)
        workspace.page.home.setFocus()
        self._show_standing()
        for note in notes:
            workspace.notice.tell(note)
        workspace.learning.reread_soon()

    def _show_standing(self) -> None:
        self.menus.enable_only(self._handlers())
        parts = [f"Keys: {key_of('keys')}"]
        if session := self.workspace and self.workspace.controller.session:
            parts[:0] = [f"{counted(session.reviewed, 'verdict')} this sitting"] if session.reviewed else []
            parts[:0] = [f"Iteration {session.iteration}"] if session.iteration else []
        self.standing.setText("  ·  ".join(parts))

    def _follow_system_theme(self) -> None:
        theme.apply(self.preferences.theme)
