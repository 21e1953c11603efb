"""Opens a collection off the main thread."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QObject, Signal

import tagfix
from tagfix_app.gui.shell.request import Request
from tagfix_app.gui.shell.session import Session
from tagfix_app.gui.widgets.tasks import Task


class Opening(QObject):
    opened = Signal(object, object, object)
    """The request, its session, and what the reviewer should be told."""

    def __init__(self, jobs: int | None = None, cluster: str | None = None) -> None:
        super().__init__()
        self.task = Task(self)
        self.request: Request | None = None
        """The latest, whether or not it worked."""
        self._jobs, self._cluster = jobs, cluster
        self._notes: list[str] = []
        self._unclaimed: list[tagfix.Project] = []
        self.task.noted.connect(self._note)

    def start(self, request: Request) -> None:
        self.request, self._notes = request, []
        self.task.start(lambda progress: self._open(request, progress), self._hand_over)

    def start_demo(self, folder: Path) -> None:
        def make_and_open(progress: tagfix.Progress) -> Session:
            self._close_unclaimed()
            progress.note(str(tagfix.run_demo(folder, progress=progress)))
            return self._open(Request(folder), progress)

        self.request, self._notes = Request(folder), []
        self.task.start(make_and_open, self._hand_over)

    def shutdown(self) -> None:
        self.task.shutdown()
        self._close_unclaimed()

    def _open(self, request: Request, progress: tagfix.Progress) -> Session:
        self._close_unclaimed()
        progress.step("Opening")
        project = tagfix.open(
            request.collection,
            project=request.project,
            options=request.options,
            # New options may need a choice, which has to be made before anything is shown.
            refresh=request.options != tagfix.ReadOptions(),
            move_project=request.move_project,
            jobs=self._jobs,
            cluster=self._cluster,
            progress=progress,
        )
        self._unclaimed.append(project)
        try:
            return Session(project)
        except BaseException:
            self._close_unclaimed()
            raise

    def _close_unclaimed(self) -> None:
        """One whose opening was overtaken still holds its lock."""
        while self._unclaimed:
            self._unclaimed.pop().close()

    def _note(self, note: str) -> None:
        self._notes.append(note)

    def _hand_over(self, session: Session) -> None:
        self._unclaimed.remove(session.project)
        self.opened.emit(self.request, session, self._notes + session.project.whereabouts)
