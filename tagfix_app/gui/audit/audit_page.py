"""Blind, random questions that measure how clean the tags are."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedLayout

from tagfix_app.gui.audit.question_view import Questions
from tagfix_app.gui.audit.result_view import Results, Summary, summary
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.tasks import Task, describe

if TYPE_CHECKING:
    from tagfix.audit import Audit


class AuditPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.results, self.questions = Results(controller), Questions(controller)
        self._asking: int | None = None
        """The number of the audit whose questions are on show."""
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.results)
        self._stack.addWidget(self.questions)
        self.home = self.results.home
        self.task = Task(self)
        self.task.failed.connect(lambda error: controller.warned.emit(describe(error)))
        self.results.started.connect(self._start)
        self.results.resumed.connect(
            lambda number, more: controller.attempt(lambda: self._resume(number, more))
        )
        self.questions.left.connect(self._leave_questions)

    def handlers(self) -> Handlers:
        return self.questions.handlers() if self._asking else {}

    def rebuild(self) -> None:
        project = self.controller.project
        if self._asking:
            audit = project.audits()[self._asking - 1]
            self.questions.show_questions(audit.questions, audit.second_looks)
        else:
            self.results.tag.offer(list(self.session.tags))
            self.task.start(lambda _: [summary(each) for each in project.audits()[::-1]], self._show_results)

    def return_to(self, image: str, tag: str) -> None:
        if self._asking:
            self.questions.return_to(image, tag)

    def _start(self, questions: int, tag: str | None, where: str) -> None:
        project = self.controller.project
        self.controller.wait(
            "Drawing the questions", lambda _: project.start_audit(questions, tag=tag, where=where), self._ask
        )

    def _resume(self, number: int, more: int) -> None:
        project = self.controller.project
        self._ask(project.extend_audit(more, number=number) if more else project.audits()[number - 1])

    def _ask(self, audit: Audit) -> None:
        self.task.drop()
        self._asking, self.home = audit.number, self.questions.viewer
        self._stack.setCurrentWidget(self.questions)
        self.home.setFocus()
        self.questions.show_questions(audit.questions, audit.second_looks, resume=True)
        self.controller.moved.emit()

    def _leave_questions(self) -> None:
        self._asking, self.home = None, self.results.table
        self._stack.setCurrentWidget(self.results)
        self.home.setFocus()
        self.rebuild()
        self.controller.moved.emit()

    def _show_results(self, summaries: list[Summary]) -> None:
        resting = self.home.hasFocus()
        self.results.show_summaries(summaries)
        self.home = self.results.home
        if resting:
            self.home.setFocus()
