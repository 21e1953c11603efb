"""A message that stays until it is dismissed, and takes no keys from the review."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from tagfix_app.gui.parts.widgets import button, label, row
from tagfix_app.gui.state.wording import sentence

MOST_LINES = 4


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.setAccessibleName("Notice")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._lines: list[str] = []
        dismiss = button("Dismiss  (Esc)", self.dismiss)
        self.setLayout(row(4, label("!", "heading"), self.message, dismiss, margin=8, grow=self.message))
        self.hide()

    def tell(self, text: str) -> None:
        line = sentence(text)
        self._lines = [*(earlier for earlier in self._lines if earlier != line), line][-MOST_LINES:]
        self.message.setText("\n".join(self._lines))
        self.show()

    def dismiss(self) -> None:
        self._lines = []
        self.hide()
