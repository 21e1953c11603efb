"""What every page has in common."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

import tagfix
from tagfix_app.gui.shell.commands import ANSWERS, Handlers
from tagfix_app.gui.shell.controller import Controller


class Page(QWidget):
    """A page that is out of sight catches up when it is shown."""

    reviews = False
    """Whether it has the filters above it, and Why beside it."""
    queries = False
    """Whether it has the query above it, without the other filters."""

    home: QWidget
    """Where the focus rests. As the focus proxy, it would hide the controls before it from Tab."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.session = controller.session
        self._due: Callable[[], None] | None = self.rebuild
        controller.changed.connect(self._note_change)
        controller.reset.connect(self._note_reset)

    def rebuild(self) -> None:
        """Make the lists anew."""
        raise NotImplementedError

    def restate(self) -> None:
        """Show the new verdicts."""
        self.rebuild()

    def handlers(self) -> Handlers:
        """The commands that it can carry out now."""
        return {}

    def takes_key(self, command: str) -> bool:
        """Whether the list that this command would change has the focus."""
        return self.home.hasFocus()

    def pair(self) -> tagfix.Suggestion | None:
        """The one under the cursor."""
        return None

    def return_to(self, image: str, tag: str) -> None:
        """Put the cursor on the pair that undo or redo has touched."""

    def shutdown(self) -> None:
        pass

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def _note_change(self) -> None:
        self._due = self._due or self.restate
        self._catch_up()

    def _note_reset(self) -> None:
        self._due = self.rebuild
        self._catch_up()

    def _catch_up(self) -> None:
        if self._due and self.isVisible():
            due, self._due = self._due, None
            due()


def answer_handlers(answer: Callable[[str], None]) -> dict[str, Callable[[], object]]:
    return {name: partial(answer, name) for name in ANSWERS}
