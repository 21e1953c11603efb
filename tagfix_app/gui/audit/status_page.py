"""What was changed, how many errors are left, and what to do next."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import Part, column, frame, label, row
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.tasks import Task, describe

if TYPE_CHECKING:
    from tagfix.audit import Status


STEPS = {
    "propose": (
        "Name the tags",
        {"propose_tags": "Tag this folder for me", "add_names": "Add a list of names…"},
    ),
    "learn": ("Learn", {"learn": "Learn"}),
    "finish": ("Finish some images", {"finish": "Finish images"}),
    "disputes": ("Settle the disputes", {"disputes": "Settle them"}),
    "teach": ("Teach", {"teach": "Answer questions"}),
    "review": ("Review", {"by_tag": "Review by tag"}),
    "accept": ("Accept in bulk", {"accept_above": "Spot-check and accept…"}),
    "audit": ("Audit", {"audit": "Go to the audit"}),
    "stop": ("Stop here", {"export": "Export…", "report": "Save a report…"}),
}
"""Each step's title, and the commands that take it."""


def _card(question: str, *parts: Part) -> QFrame:
    return frame(column(label(question, "muted"), *parts, None, margin=20, spacing=10), "card")


class StatusPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.status: Status | None = None
        self.changed, self.headline, self.step = (label("…", "title", wrap=True) for _ in range(3))
        self.by_eye, self.unseen, self.found, self.audit, self.reason = (label(wrap=True) for _ in range(5))
        self.grounds = label(wrap=True)
        self.count = controller.button("audit", "Answer random questions", show_key=False)
        self.remarks, self.outlook = (label(role="muted", wrap=True) for _ in range(2))
        self._buttons: dict[str, QPushButton] = {
            command: controller.button(command, wording, "primary", show_key=command != "report")
            for _, commands in STEPS.values()
            for command, wording in commands.items()
        }
        for button in self._buttons.values():
            button.setAutoDefault(True)
            button.hide()
        buttons = row(*self._buttons.values(), None)
        top = row(spacing=12)
        top.addWidget(_card("What have I changed?", self.changed, self.by_eye, self.unseen), 1)
        top.addWidget(_card("What is the best next step?", self.step, self.reason, self.outlook, buttons), 1)
        left = _card(
            "How many errors are left?",
            *(self.headline, self.grounds, row(self.count, None), self.found, self.audit, self.remarks),
        )
        self.home = area = QScrollArea(widgetResizable=True)
        area.setAccessibleName("Status")
        area.setWidget(frame(column(top, left, None, spacing=12)))
        self.setLayout(column(area))
        self._task = Task(self)
        self._task.failed.connect(lambda error: controller.warned.emit(describe(error)))

    def rebuild(self) -> None:
        self._task.start(lambda _: self._read(), self._show)

    def showEvent(self, event: QShowEvent) -> None:
        """Starting an audit changes the status, and no tag."""
        super().showEvent(event)
        if not self._task.busy:
            self.rebuild()

    def _read(self) -> tuple[Status, str]:
        status = self.controller.project.status()
        return status, str(status.audit or "")

    def _show(self, read: tuple[Status, str]) -> None:
        status, audit = read
        self.status, (title, commands) = status, STEPS[status.next_step]
        added, removed = status.seen.added + status.unseen.added, status.seen.removed + status.unseen.removed
        for part, text in {
            self.changed: f"{added:,} added, {removed:,} removed" if added + removed else "Nothing yet",
            self.by_eye: f"By eye: {status.seen}",
            self.unseen: f"Unseen, in bulk or by a rule or a duplicate: {status.unseen}",
            self.headline: status.headline,
            self.grounds: status.remarks[0],
            self.found: status.found,
            self.audit: audit,
            self.remarks: " ".join(status.remarks[1:]),
            self.step: title,
            self.reason: status.reason,
            self.outlook: status.outlook,
        }.items():
            part.setText(text)
            part.setVisible(bool(text))
        self.count.setVisible(status.check == "unchecked" and "audit" not in commands)
        for command, button in self._buttons.items():
            button.setVisible(command in commands)
