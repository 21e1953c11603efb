"""A reviewer's share as a queue, on their own copy of the collection."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QLineEdit, QStackedLayout

from tagfix.wording import counted
from tagfix_app.gui.audit.question_view import Questions
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, column, frame, label, row
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.save_dialog import save_text

if TYPE_CHECKING:
    from tagfix.team import ShareQueue

ABOUT = (
    "Open the file that your team's lead has sent, answer its questions, and send the answers back. Each "
    "answer is saved at once, so you can stop, and open the same file again later."
)


def open_share(controller: Controller) -> None:
    kinds = "Tables (*.csv *.tsv *.xlsx);;All files (*)"
    if path := QFileDialog.getOpenFileName(controller.widget, "Open a share", filter=kinds)[0]:
        share = controller.project.team.open_share(Path(path))
        controller.show_page("share").take(share)


class SharePage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.share: ShareQueue | None = None
        self.questions = Questions(controller)
        self.title, self.missing = label("My share", "title"), label(role="warning", wrap=True)
        self.name = QLineEdit()
        self.name.setAccessibleName("Your name")
        self.name.setMaximumWidth(220)
        self.go_on = button("Answer the questions", self._ask, "primary")
        self.save = button("Save the answers to send back…", lambda: controller.attempt(self._save))
        self.open = controller.button("open_share", "Open a share…")
        named = row(label("Your name"), self.name, None)
        self._details = frame(column(named, self.missing, row(self.go_on, self.save, None)))
        summary = column(
            self.title, label(ABOUT, "muted", wrap=True), self._details, row(self.open, None), None
        )
        self._stack = QStackedLayout(self)
        self._stack.addWidget(frame(summary))
        self._stack.addWidget(self.questions)
        self.home = self.open
        self.name.textEdited.connect(self._rename)
        self.name.returnPressed.connect(self.go_on.click)
        self.questions.left.connect(self._show_summary)

    @property
    def is_asking(self) -> bool:
        return self._stack.currentWidget() is self.questions

    def take(self, share: ShareQueue) -> None:
        """The reviewer first sees the name under which the answers will be recorded."""
        self.share = share
        self.name.setText(share.reviewer)
        self._show_summary()

    def handlers(self) -> Handlers:
        return self.questions.handlers() if self.is_asking else {}

    def rebuild(self) -> None:
        self._details.setVisible(self.share is not None)
        if self.share is None:
            return
        questions = self.share.questions()
        if self.is_asking:
            self.questions.show_questions(questions)
            return
        answered = sum(each.answer is not None for each in questions)
        self.title.setText(f"{answered:,} of {counted(len(questions), 'question')} answered")
        missing = self.share.missing
        self.missing.setVisible(bool(missing))
        if missing:
            left_out = counted(len(missing), "question")
            self.missing.setText(f"{left_out} left out: this copy lacks images such as {missing[0]}.")
        self.go_on.setEnabled(answered < len(questions) and bool(self.share.reviewer))
        self.save.setEnabled(answered > 0)

    def return_to(self, image: str, tag: str) -> None:
        if self.is_asking:
            self.questions.return_to(image, tag)

    def _rename(self, name: str) -> None:
        assert self.share
        self.share.reviewer = name.strip()
        self.rebuild()

    def _ask(self) -> None:
        assert self.share
        self._stack.setCurrentWidget(self.questions)
        self.home = self.questions.viewer
        self.home.setFocus()
        self.questions.show_questions(self.share.questions(), resume=True)
        self.controller.moved.emit()

    def _show_summary(self) -> None:
        self._stack.setCurrentIndex(0)
        self.rebuild()
        self.home = self.name if self.go_on.isEnabled() else self.save
        self.home.setFocus()
        self.controller.moved.emit()

    def _save(self) -> None:
        share = self.share
        assert share
        name = f"{share.reviewer} answers.csv"
        save_text(self.controller, self, "Save the answers", name, lambda _: share.answers_csv())
