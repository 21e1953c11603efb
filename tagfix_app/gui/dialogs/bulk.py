"""Accepts every suggestion above a probability, after showing what that costs."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

import tagfix
from tagfix_app.gui.dialogs.base import Dialog, form
from tagfix_app.gui.parts.filter_bar import percent_box
from tagfix_app.gui.parts.widgets import choice, frame, label, row
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.plurals import counted

USUAL_PERCENT = 90
KINDS = [("Additions and removals", None), ("Additions", "add"), ("Removals", "remove")]


def cost_of(suggestions: tagfix.Suggestions) -> str:
    if not suggestions:
        return "No open suggestion is that likely."
    mistakes = suggestions.expected_mistakes
    expected = f"{mistakes:,.0f}" if mistakes >= 10 else f"{mistakes:.1f}"
    return f"{counted(len(suggestions), 'suggestion')}, with about {expected} mistakes expected among them."


class AcceptAbove(Dialog):
    def __init__(self, controller: Controller, tag: str | None = None, action: str | None = None) -> None:
        super().__init__(controller.widget, "Accept above a probability", "Accept")
        self._controller = controller
        self.percent = percent_box("Lowest probability", USUAL_PERCENT)
        self.scope = choice("Tags", [*([(tag, tag)] if tag is not None else []), ("All tags", None)], tag)
        self.kind = choice("Kind", KINDS)
        self.kind.setCurrentIndex([kind for _, kind in KINDS].index(action))
        self.cost = label(role="heading", wrap=True)
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(self.percent.minimum(), self.percent.maximum())
        slider.setValue(USUAL_PERCENT)
        slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        slider.valueChanged.connect(self.percent.setValue)
        self.percent.valueChanged.connect(slider.setValue)
        filters = controller.session.filters
        within = "Only within the filters. " if filters.narrow_images or filters.disagreement else ""
        self.fill(
            form({"At least": frame(row(self.percent, slider)), "Tags": self.scope, "Kind": self.kind}),
            self.cost,
            label(f"{within}They are recorded as unseen, in one step that you can undo.", "muted", wrap=True),
        )
        for changed in (
            self.percent.valueChanged,
            self.scope.currentIndexChanged,
            self.kind.currentIndexChanged,
        ):
            changed.connect(self._count)
        self._count()
        self.percent.setFocus()
        self.percent.selectAll()

    def confirm(self) -> None:
        self.accept()
        # A pair that another program has overruled is for a reviewer to look at.
        verdicts = (pair.accepted("bulk") for pair in self._chosen if pair.state == "open")
        self._controller.review(verdicts, len(self._chosen))

    def _count(self) -> None:
        self._chosen = self._controller.session.suggestions(
            tag=self.scope.currentData(),
            action=self.kind.currentData(),
            min_probability=self.percent.value() / 100,
            state="open",
        )
        self.cost.setText(cost_of(self._chosen))
        self.confirm_button.setEnabled(bool(self._chosen))
