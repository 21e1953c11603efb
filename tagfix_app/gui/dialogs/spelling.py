"""Offers to merge the tags that differ only in spelling."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from tagfix_app.gui.dialogs.base import Dialog, Message
from tagfix_app.gui.parts.widgets import button, label, row
from tagfix_app.gui.shell.controller import Controller


def offer_spellings(controller: Controller) -> None:
    if groups := controller.project.vocabulary.spelling_variants():
        MergeSpellings(controller, groups).open()
    else:
        Message(
            controller.widget, "No spelling variants", "No two tags differ only by case, spacing or a plural."
        ).open()


class MergeSpellings(Dialog):
    def __init__(self, controller: Controller, groups: list[tuple[str, ...]]) -> None:
        super().__init__(controller.widget, "Merge spelling variants", "Merge the ticked")
        self._controller = controller
        self._groups = groups
        self.list = QListWidget()
        self.list.setAccessibleName("Spelling variants")
        for group in self._groups:
            kept, *others = (f"“{name}” ({controller.session.tags[name].count:,})" for name in group)
            QListWidgetItem(f"{', '.join(others)}  →  {kept}", self.list).setCheckState(
                Qt.CheckState.Unchecked
            )
        self.list.itemChanged.connect(lambda: self.confirm_button.setEnabled(bool(self._ticked())))
        self.confirm_button.setEnabled(False)
        hint = (
            "Tick with Space those that mean the same. Each takes its commonest spelling, and can be undone."
        )
        self.fill(
            label(hint, wrap=True), self.list, row(button("Tick all", self._tick_all), None), grow=self.list
        )
        self.list.setCurrentRow(0)
        self.list.setFocus()

    def confirm(self) -> None:
        try:
            for kept, *others in self._ticked():
                self._controller.project.vocabulary.merge(others, kept)
        finally:
            self._controller.edited()
        self.accept()

    def _ticked(self) -> list[tuple[str, ...]]:
        states = (self.list.item(place).checkState() for place in range(len(self._groups)))
        return [
            group for group, state in zip(self._groups, states, strict=True) if state == Qt.CheckState.Checked
        ]

    def _tick_all(self) -> None:
        for place in range(len(self._groups)):
            self.list.item(place).setCheckState(Qt.CheckState.Checked)
