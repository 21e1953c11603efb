"""Holds the window while work that must not overlap with the review is done."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from tagfix import Progress
from tagfix_app.gui.widgets.dialog import Dialog
from tagfix_app.gui.widgets.task_progress import TaskProgress

T = TypeVar("T")


class Waiting(Dialog):
    def __init__(
        self, parent: QWidget, title: str, work: Callable[[Progress], T], done: Callable[[T], object]
    ) -> None:
        super().__init__(parent, title)
        self._task = self.new_task()
        self._task.cancelled.connect(self.reject)
        self._task.failed.connect(lambda: self.cancel_button.setText("Close"))
        self.fill(TaskProgress(self._task))

        def finish(result: T) -> None:
            self.accept()
            done(result)

        self._task.start(work, finish)

    def reject(self) -> None:
        """Work that ends before it notices still has its result shown."""
        if self._task.busy:
            self._task.cancel()
        else:
            super().reject()
