"""An image's caption, to read and to edit."""

from PySide6.QtGui import QFocusEvent, QKeyEvent, Qt
from PySide6.QtWidgets import QPlainTextEdit

from tagfix_app.gui.shell.commands import key_of
from tagfix_app.gui.shell.controller import Controller


class CaptionBox(QPlainTextEdit):
    """What was typed is saved, as one step, when the focus or the image changes."""

    def __init__(self, controller: Controller, lines: int) -> None:
        super().__init__(tabChangesFocus=True, placeholderText=f"No caption. Type one  ({key_of('caption')})")
        self._controller = controller
        self._path: str | None = None
        self._shown = ""
        self.setAccessibleName("Caption")
        self.setToolTip("Return saves the caption, and Shift+Return starts a new line")
        self.setFixedHeight(lines * self.fontMetrics().height() + 14)
        controller.settling.connect(self.save)

    def show_caption(self, path: str | None) -> None:
        """Text that is being typed stays, as long as the image does."""
        if path == self._path and self.toPlainText() != self._shown:
            return
        self.save()
        text = self._controller.project.image(path).text if path else ""
        if path != self._path or text != self._shown:
            self.setPlainText(text)
        self._path, self._shown = path, self.toPlainText()
        self.setEnabled(path is not None)

    def start_typing(self) -> None:
        self.setFocus()
        self.moveCursor(self.textCursor().MoveOperation.End)

    def save(self) -> None:
        if self._path and (text := self.toPlainText()) != self._shown:
            path, self._shown = self._path, text
            edit = self._controller.project.edit
            self._controller.attempt(lambda: self._controller.change(lambda: edit.caption(path, text)))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.save()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            # The focus stays, so that the rest of a sentence is never taken for commands.
            self.save()
