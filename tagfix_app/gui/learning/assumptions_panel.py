"""What the last iteration assumed, and a way to overrule each."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

import tagfix
from tagfix_app.gui.shell.commands import key_of
from tagfix_app.gui.widgets.basics import ShortLabel, choice, column, label, tooltip

if TYPE_CHECKING:
    from tagfix.model import Assumption


SOURCES = {"collection": "Assumed", "verdicts": "From your verdicts", "user": "Set by you"}


class Assumptions(QWidget):
    changed = Signal()

    def __init__(self, project: tagfix.Project) -> None:
        super().__init__()
        self._project = project
        self._shown: list[Assumption] = []
        self.choices: dict[str, QComboBox] = {}
        self._reasons = {name: ShortLabel(role="muted") for name in tagfix.Settings.ASSUMPTIONS}
        layout = column(label("What was assumed", "heading"), spacing=2)
        for name, reason in self._reasons.items():
            self.choices[name] = box = choice(f"Assumption: {name}", [])
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setToolTip(f"Choose another, and {key_of('learn')} learns with it")
            box.activated.connect(self.changed)
            layout.addWidget(box)
            layout.addWidget(reason)
        self.setLayout(layout)
        self.hide()

    def overrides(self) -> dict[str, bool]:
        """The `assume` setting."""
        chosen = {each.name: self.choices[each.name].currentData() for each in self._shown}
        wanted = {**self._project.settings.assume, **chosen}
        return {name: holds for name, holds in wanted.items() if holds is not None}

    def show_latest(self) -> None:
        if (latest := self._project.assumptions()) == self._shown:
            return
        self._shown, by_name = latest, {each.name: each for each in latest}
        for name, box in self.choices.items():
            box.setVisible(name in by_name)
            self._reasons[name].setVisible(name in by_name)
            if each := by_name.get(name):
                self._offer(each, box)
        self.setVisible(bool(latest))

    def _offer(self, assumption: Assumption, box: QComboBox) -> None:
        by_user = assumption.source == "user"
        box.clear()
        box.addItem(
            "Let tagfix decide" if by_user else f"{SOURCES[assumption.source]}: {assumption.statement}"
        )
        for holds in (True, False):
            box.addItem(f"{SOURCES['user']}: {replace(assumption, holds=holds).statement}", holds)
        box.setCurrentIndex(box.findData(assumption.holds) if by_user else 0)
        reason = self._reasons[assumption.name]
        reason.setText("" if by_user else f"  Because {assumption.reason}")
        reason.setToolTip(tooltip(reason.text().strip()))
