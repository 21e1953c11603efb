"""Messages at the foot of the window, which take no keys from the review."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from tagfix_app.gui.widgets.basics import button, label, row
from tagfix_app.gui.wording import sentence

MOST_LINES = 4
NEWS_MS = 15_000


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.setAccessibleName("Notice")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._lines: list[str] = []
        self._news, self._sign = "", label("!", "heading")
        self._expiry = QTimer(self, singleShot=True, interval=NEWS_MS)
        self._expiry.timeout.connect(lambda: self._show(""))
        dismiss = button("Dismiss  (Esc)", self.dismiss)
        self.setLayout(row(4, self._sign, self.message, dismiss, margin=8, grow=self.message))
        self.hide()

    def tell(self, text: str) -> None:
        """It stays until it is dismissed."""
        line = sentence(text)
        self._lines = [*(earlier for earlier in self._lines if earlier != line), line][-MOST_LINES:]
        self._show(self._news)

    def announce(self, news: str) -> None:
        """It goes by itself."""
        self._expiry.start()
        self._show(news)

    def _show(self, news: str) -> None:
        self._news = news
        self.message.setText("\n".join(filter(None, [*self._lines, news])))
        self._sign.setVisible(bool(self._lines))
        self.setVisible(bool(self.message.text()))

    def dismiss(self) -> None:
        self._lines = []
        self._show("")
