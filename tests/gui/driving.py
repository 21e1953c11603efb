"""Works the window as a reviewer does: keys go to whatever has the focus."""

import threading
import time

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from tagfix_app.gui.shell.opening import Opening
from tagfix_app.gui.shell.request import Request
from tagfix_app.gui.shell.window import Window
from tagfix_app.gui.widgets.tasks import Task

PATIENCE_SECONDS = 40


class Driver:
    def __init__(self):
        self.window = Window(Opening(jobs=1))
        self.window.resize(1280, 720)
        self.window.show()
        self.settle()

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def page(self):
        return self.workspace.page

    @property
    def session(self):
        return self.workspace.controller.session

    @property
    def project(self):
        return self.session.project

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    def verdicts(self):
        return [(v.image, v.tag, v.present) for v in self.project.history.verdicts()]

    def counts(self):
        return {tag.name: tag.count for tag in self.project.tags()}

    def open(self, collection):
        self.window.open(Request(collection))
        self.until(lambda: not self.window.opening.task.busy)
        return self

    def settle(self):
        """Without a desktop, nothing else hands the focus to the window in front."""
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        front = self.dialog or self.window
        if front.isVisible() and QApplication.activeWindow() is not front:
            front.activateWindow()
            QApplication.processEvents()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        self.settle()
        while not condition():
            assert time.monotonic() < deadline, "the window never got there"
            time.sleep(0.01)
            self.settle()

    def until_idle(self):
        self.until(lambda: not self.workspace.learning.task.busy)

    def until_page_is_idle(self):
        self.until(lambda: not any(task.busy for task in self.page.findChildren(Task)))

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self._focus(), combination.key(), combination.keyboardModifiers())
            self.settle()

    def type(self, text):
        for letter in text:
            QTest.keyClicks(self._focus(), letter)
        self.settle()

    def tab_to(self, widget):
        for _ in range(60):
            if widget.hasFocus():
                return
            self.press("Tab")
        raise AssertionError(f"Tab never reaches {widget.accessibleName() or widget}")

    def menu(self, command):
        action = self.window.menus.actions[command]
        assert action.isEnabled()
        action.trigger()
        self.settle()

    def button(self, text):
        """The one on screen whose text starts so."""
        buttons = (self.dialog or self.window).findChildren(QAbstractButton)
        return next(each for each in buttons if each.isVisible() and each.text().startswith(text))

    def click(self, widget, point=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, Qt.LeftButton, Qt.NoModifier, point or widget.rect().center())
        self.settle()

    def choose_tag(self, tag):
        self.press("Ctrl+2", "/")
        self.type(tag)
        self.press("Return")

    def close(self):
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _focus(self):
        return QApplication.activePopupWidget() or QApplication.focusWidget() or self.window


class HeldRun:
    """Keeps each run waiting at its first step, so that a test can work the window meanwhile."""

    def __init__(self, project, monkeypatch):
        self.began, self.release, self.arguments = threading.Event(), threading.Event(), []
        run = project.run

        def held(*, progress, **arguments):
            self.arguments.append(arguments)
            step = progress.step

            def waiting_step(*where):
                self.began.set()
                while not self.release.wait(0.01):
                    step(*where)
                step(*where)

            progress.step = waiting_step
            return run(progress=progress, **arguments)

        monkeypatch.setattr(project, "run", held)
