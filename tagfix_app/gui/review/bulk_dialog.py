"""Accepts every suggestion above a probability, after showing what that costs and offering a spot check."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSlider

import tagfix
from tagfix.wording import counted
from tagfix_app.gui.explain.pair_grid import VerdictGrid
from tagfix_app.gui.review.queue import verdict_on
from tagfix_app.gui.search.filter_bar import percent_box
from tagfix_app.gui.shell.commands import ANSWERS, COMMANDS, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, choice, column, frame, label, row
from tagfix_app.gui.widgets.dialog import Dialog, form

USUAL_PERCENT = 90
CARDS = 20
CHECKING_SIZE = 1000, 680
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
        self.warnings = label(role="warning", wrap=True)
        self._make_spot_check()
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(self.percent.minimum(), self.percent.maximum())
        slider.setValue(USUAL_PERCENT)
        slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        slider.valueChanged.connect(self.percent.setValue)
        self.percent.valueChanged.connect(slider.setValue)
        filters = controller.session.filters
        within = "Only within the filters. " if filters.narrow_images or filters.disagreement else ""
        self._choices = frame(
            form({"At least": frame(row(self.percent, slider)), "Tags": self.scope, "Kind": self.kind})
        )
        self.fill(
            *(self._choices, self.cost, self.warnings, self._checking),
            label(f"{within}They are recorded as unseen, in one step that you can undo.", "muted", wrap=True),
            grow=self._checking,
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
        # The cards of the spot check have their verdicts, and a pair that another program has overruled is
        # for a reviewer to look at.
        chosen = self._batch()
        self._controller.review(
            (pair.accepted("bulk") for pair in chosen if pair.state == "open"), len(chosen)
        )

    def _make_spot_check(self) -> None:
        self.check_button = button("", self._start_checking)
        self.foot.insertWidget(0, self.check_button)
        self.cards = VerdictGrid("Cards to check", self._controller, card_width=130)
        self.measured = label(role="heading", wrap=True)
        answers = {"accept": "Right", "reject": "Mistake", "unsure": "Unsure"}
        buttons = [
            button(f"{text}  ({key_of(n)})", partial(self.cards.answer, n)) for n, text in answers.items()
        ]
        rest = button(f"Right up to the cursor  ({key_of('accept_so_far')})", self._accept_so_far)
        for each in (*buttons, rest):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        actions = {name: partial(self.cards.answer, name) for name in ANSWERS}
        for name, action in {**actions, "accept_so_far": self._accept_so_far}.items():
            shortcut = QShortcut(self.cards)
            shortcut.setKeys([QKeySequence(key) for key in COMMANDS[name].keys])
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(action)
        keys = row(*buttons, rest, None, label("Space enlarges a picture", "muted"))
        self._checking = frame(column(self.cards, keys, self.measured, grow=self.cards))
        self._checking.hide()
        self.cards.activated.connect(self.confirm_button.setFocus)

    def _accept_so_far(self) -> None:
        self.cards.answer("accept", range(self.cards.current + 1))

    def _start_checking(self) -> None:
        for part in (self._choices, self.check_button):
            part.hide()
        self.cards.show_pairs(self._check.cards)
        self._checking.show()
        self.resize(*CHECKING_SIZE)
        self.move(self._controller.widget.window().geometry().center() - self.rect().center())
        self.cards.setFocus()
        self._controller.changed.connect(self._measure)
        self._measure()

    def _measure(self) -> None:
        pairs = [self.cards.queue[place] for place in range(self.cards.count)]
        answers = {"accepted": "accept", "rejected": "reject", "unsure": "unsure"}
        verdicts = [verdict_on(pair, answers[pair.state]) for pair in pairs if pair.state in answers]
        self.measured.setText(self._check.describe(verdicts))
        self.confirm_button.setText(f"Accept the other {len(self._chosen) - len(verdicts):,}")

    def _batch(self) -> tagfix.Suggestions:
        return self._controller.session.suggestions(
            tag=self.scope.currentData(),
            action=self.kind.currentData(),
            min_probability=self.percent.value() / 100,
            state="open",
        )

    def _count(self) -> None:
        self._chosen = self._batch()
        self._check = self._controller.project.spot_check(self._chosen, CARDS)
        self.cost.setText(cost_of(self._chosen))
        self.warnings.setText("\n".join(self._check.warnings))
        self.warnings.setVisible(bool(self._check.warnings))
        self.check_button.setText(f"Spot-check {len(self._check.cards)} at random")
        for each in (self.confirm_button, self.check_button):
            each.setEnabled(bool(self._chosen))
