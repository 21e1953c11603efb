"""Asks who reviews, how much, and where their shares go."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QSpinBox

from tagfix import TagfixError
from tagfix.team import Assignment
from tagfix.wording import counted
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import choice, label
from tagfix_app.gui.widgets.dialog import Dialog, form
from tagfix_app.gui.widgets.fields import PathField

ORDERS = [("The questions that teach the most", "informative"), ("The likely errors", "likely")]
ABOUT = (
    "Each reviewer gets a file, to open in tagfix or in a spreadsheet. Some questions go to several people, "
    "so that they can be compared."
)


class Assign(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Divide the work", "Write the shares")
        self._controller, self._task = controller, self.new_task()
        self._where = controller.session.filters.where
        known = dict.fromkeys(each.reviewer for each in controller.project.team.assignments())
        self.reviewers = QLineEdit(", ".join(known), placeholderText="Their names, with commas between")
        self.questions = QSpinBox(minimum=1, maximum=1_000_000, singleStep=100, value=600)
        self.order = choice("Ask", ORDERS)
        ask = partial(QFileDialog.getExistingDirectory, self, "Folder for the shares")
        self.folder = PathField("Folder", "", "A folder for the files", {"Choose…": ask})
        fields = {"Reviewers": self.reviewers, "Answers in all": self.questions, "Ask": self.order}
        scope = f" Only the images of the query {self._where} are asked about." if self._where else ""
        self.fill(label(ABOUT + scope, "muted", wrap=True), form({**fields, "Folder": self.folder}))
        self._task.busy_changed.connect(self.buttons.setDisabled)

    def confirm(self) -> None:
        if (folder := self.folder.path()) is None:
            raise TagfixError("choose a folder for the shares")
        names, order = self.reviewers.text().split(","), self.order.currentData()
        assign = partial(self._controller.project.team.assign, names, self.questions.value(), folder)
        self._task.start(lambda _: assign(order=order, where=self._where), partial(self._done, folder))

    def _done(self, folder: Path, shares: Sequence[Assignment]) -> None:
        self.accept()
        self._controller.take_in(keep_lists=True)
        answers = counted(sum(each.questions for each in shares), "question")
        self._controller.announced.emit(f"Wrote {counted(len(shares), 'share')} with {answers} to {folder}")
