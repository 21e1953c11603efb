"""One button for the best next step."""

from PySide6.QtWidgets import QFrame

import tagfix
from tagfix import encoders
from tagfix_app.gui.audit.status_page import STEPS
from tagfix_app.gui.shell.commands import COMMANDS
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, column, label, row
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.wording import sentence

NO_TAGS = "No image has a tag yet. tagfix proposes some from what the pictures show, and you choose."
MEANWHILE = "You can browse and review meanwhile."


class NextStep(QFrame):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._controller = controller
        self.command = ""
        self.title, self.reason = label("…", "title"), label(wrap=True)
        self.button = button("…", lambda: controller.asked.emit(self.command), "primary")
        self.button.setAutoDefault(True)
        words = column(label("The best next step", "muted"), self.title, self.reason, spacing=4)
        self.setLayout(row(words, self.button, margin=16, spacing=24, grow=words))
        self._task = Task(self)
        self._task.failed.connect(lambda error: self.reason.setText(sentence(describe(error))))
        if not controller.session.iteration:  # So that Return works at once.
            self._show(("learn", "") if controller.session.tags else ("propose", NO_TAGS))

    def choose(self) -> None:
        if self._controller.learning.running:
            self._task.drop()
            self.command = ""
            self.title.setText("Learning…")
            self.reason.setText(MEANWHILE)
            self.button.setText("Learning…")
        else:
            self._task.start(self._best_step, self._show)

    def _best_step(self, _: tagfix.Progress) -> tuple[str, str]:
        """Its name in `STEPS`, and the reason for it."""
        project, session = self._controller.project, self._controller.session
        if not session.tags:
            return "propose", NO_TAGS
        status = project.status()
        chosen = session.changed_settings()
        if status.next_step == "learn" and (seconds := project.estimate_seconds(**chosen)):
            cost = encoders.cost_in_words(seconds, project.planned_settings(**chosen))
            return "learn", f"{status.reason} Looking at the images takes {cost}, once. {MEANWHILE}"
        return status.next_step, status.reason

    def _show(self, step: tuple[str, str]) -> None:
        title, commands = STEPS[step[0]]
        self.command, wording = next(iter(commands.items()))
        self.title.setText(title)
        self.reason.setText(step[1])
        self.button.setText(wording)
        self.button.setToolTip(COMMANDS[self.command].tip)
