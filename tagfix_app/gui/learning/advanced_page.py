"""The encoders, the method and the assumptions of the next run."""

from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox

from tagfix_app.gui.learning.assumptions_panel import Assumptions
from tagfix_app.gui.learning.settings_form import SettingsForm
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import column, label, row, scrolling
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.wording import duration, sentence, without_flags


class Outlook(NamedTuple):
    seconds: float
    advice: str | None


class AdvancedPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.form = SettingsForm(controller.project.planned_settings())
        self.start_over = QCheckBox("Start the learning over, and keep the verdicts")
        self.estimate, self.advice = label(wrap=True), label(role="warning", wrap=True)
        self.assumptions = Assumptions(controller.project)
        self.home = self.start = controller.button("learn", "Start learning", "primary", show_key=True)
        self.start.setAutoDefault(True)
        self._task = Task(self)
        self._task.failed.connect(lambda error: self.estimate.setText(sentence(describe(error))))
        for changed in (self.form.changed, self.assumptions.changed, self.start_over.toggled):
            changed.connect(self._keep_choices)
        self.form.changed.connect(self._look_ahead)
        choices = column(
            self.form, self.assumptions, self.start_over, self.advice, None, margin=4, spacing=14
        )
        area = scrolling("Settings", choices)
        foot = row(self.start, self.estimate, spacing=14, grow=self.estimate)
        self.setLayout(column(label("How to learn", "title"), area, foot, margin=6, grow=area))

    def rebuild(self) -> None:
        project = self.controller.project
        self.start_over.setVisible(bool(project.iterations))
        self.start_over.setChecked(self.session.starts_over)
        self.assumptions.show_latest()
        usual = project.planned_settings().image_views
        self.form.show_encoders(self.session.chosen_settings.get("image_views", usual))
        self._look_ahead()

    def _keep_choices(self) -> None:
        self.session.chosen_settings = self.form.settings() | {"assume": self.assumptions.overrides()}
        self.session.chosen_settings = self.session.changed_settings()  # The others follow the defaults.
        self.session.starts_over = self.start_over.isChecked()

    def _look_ahead(self) -> None:
        project, settings = self.controller.project, self.session.changed_settings()
        self.estimate.setText("Estimating the time…")
        self._task.start(
            lambda _: Outlook(project.estimate_seconds(**settings), project.advice(**settings)),
            self._show_outlook,
        )

    def _show_outlook(self, outlook: Outlook) -> None:
        self.advice.setText(without_flags(outlook.advice or ""))
        self.advice.setVisible(bool(outlook.advice))
        wait = f"Looking at the images takes {duration(outlook.seconds)}, once." if outlook.seconds else ""
        self.estimate.setText(wait or "The features are ready.")
