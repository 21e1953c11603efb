"""Groups of duplicates: a list, and one group's images side by side."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

import tagfix
from tagfix.wording import counted
from tagfix_app.gui.duplicates.grids import Card, CardList, Cards
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, button, column, frame, label, row
from tagfix_app.gui.widgets.dialog import Message
from tagfix_app.gui.widgets.tasks import Task

if TYPE_CHECKING:
    from tagfix.duplicates import DuplicateGroup


def _about(group: DuplicateGroup) -> list[str]:
    differing, splits = group.differing_tags, dict.fromkeys(filter(None, group.splits))
    return [
        f"{len(group.images):,} {group.kind} copies" + (f" in {', '.join(splits)}" if splits else ""),
        group.images[0],
        f"≠ {', '.join(differing)}" if differing else "The tags agree",
    ]


class Groups(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._project = controller, controller.project
        self.groups: Sequence[DuplicateGroup] = ()
        self.list = CardList("Groups", controller.thumbnails, lines=3)
        self.copies = Cards("The group's images", controller.thumbnails, card_width=220, lines=3)
        self.tags = QListWidget()
        self.tags.setAccessibleName("The differing tags to keep")
        self.tags.setFlow(QListView.Flow.LeftToRight)
        self.tags.setWrapping(True)
        self.tags.setResizeMode(QListView.ResizeMode.Adjust)
        self.tags.setFixedHeight(2 * self.fontMetrics().height() + 24)
        self._hint = ShortLabel(role="muted")
        self._buttons = {
            name: controller.button(name, wording, show_key=True)
            for name, wording in (
                ("agree", "Make the tags agree"),
                ("keep_best", "Keep the best"),
                ("differ", "They differ"),
            )
        }
        self._for_all = button("Agree", self._agree_all), button("Keep the best", self._keep_all_best)
        self.task = Task(self)
        groups = frame(column(self.list, row(label("All:"), *self._for_all, None), grow=self.list))
        buttons = row(*self._buttons.values(), None)
        group = frame(column(self.copies, self._hint, self.tags, buttons, grow=self.copies))
        self.setLayout(column(controller.splitter("duplicates", (groups, 290), (group, None))))
        self.list.moved.connect(self._show_group)
        self.list.activated.connect(self.copies.setFocus)
        self.copies.activated.connect(
            lambda: controller.image_chosen.emit(self.copies.path_at(self.copies.current))
        )

    @property
    def group(self) -> DuplicateGroup:
        return self.groups[self.list.current]

    def handlers(self) -> Handlers:
        if not self.groups:
            return {}
        return {
            "keep_best": self._keep_best,
            "differ": self._differ,
            "next": lambda: self.list.go_to(self.list.current + 1),
            "previous": lambda: self.list.go_to(self.list.current - 1),
            **({"agree": self._agree} if self.tags.count() else {}),
        }

    def show_groups(self, groups: Sequence[DuplicateGroup], empty_text: str) -> None:
        self.groups, self.copies.empty_text = groups, empty_text
        self.list.show_cards(
            len(groups), lambda place: Card(groups[place].images[0], _about(groups[place])), self.list.current
        )
        if not groups:
            self._show_group()

    def _show_group(self) -> None:
        self.tags.clear()
        self.task.drop()
        if self.groups:
            group = self.group
            for tag in group.differing_tags:
                QListWidgetItem(tag, self.tags).setCheckState(Qt.CheckState.Checked)
            self._show_copies(group, None)
            self.task.start(
                lambda _: (group.best, group.sizes), lambda read: self._show_copies(group, read[0])
            )
        else:
            self.copies.set_count(0)
        differ = self.tags.count() > 0
        self._hint.setText("These tags differ. The ticked ones go to every copy, and the others are removed.")
        for part in (self._hint, self.tags):
            part.setVisible(differ)
        for each in (*self._buttons.values(), *self._for_all):
            each.setEnabled(bool(self.groups))
        self._buttons["agree"].setEnabled(differ)
        self._controller.moved.emit()

    def _show_copies(self, group: DuplicateGroup, best: str | None) -> None:
        """`best` is None until the sizes have been read."""
        differing = group.differing_tags

        def card(place: int) -> Card:
            facts = [group.splits[place], "identical" if group.kinds[place] == "exact" else ""]
            if best:
                width, height, size = group.sizes[place]
                in_words = QLocale().formattedDataSize(size, 0, QLocale.DataSizeFormat.DataSizeSIFormat)
                facts = [f"{width} × {height}", in_words, *facts]
            own = (
                ", ".join(tag for tag in differing if tag in group.tags[place])
                or "none of the differing tags"
            )
            lines = [group.images[place], " · ".join(filter(None, facts)), f"Has {own}" if differing else ""]
            return Card(group.images[place], lines, "Best" if group.images[place] == best else "")

        self.copies.show_cards(len(group.images), card, self.copies.current if best else 0)

    def _agree(self) -> None:
        items = map(self.tags.item, range(self.tags.count()))
        keep = [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
        self._settled(self._project.make_tags_agree(self.group, keep=keep).notes)

    def _keep_best(self) -> None:
        self._settled(self._keep_best_of([self.group]))

    def _keep_best_of(self, groups: Sequence[DuplicateGroup]) -> list[str]:
        notes: list[str] = []
        self._project.keep_best(*groups, progress=tagfix.Progress(on_note=notes.append))
        return notes

    def _differ(self) -> None:
        """From the list, all of them. From among the images, the selected ones."""
        self._project.mark_different(self.copies.chosen() if self.copies.hasFocus() else self.group.images)
        self._settled()

    def _agree_all(self) -> None:
        self._ask(
            "Make the tags agree",
            "A tag that any copy has goes to all, unless you have answered no on one. "
            "The changes count as unseen.",
            lambda groups: self._project.make_tags_agree(*groups).notes,
        )

    def _keep_all_best(self) -> None:
        self._ask(
            "Keep the best copies",
            "The others are excluded from the learning, and from exports to a new place. "
            "The best takes over their tags. No file is touched.",
            self._keep_best_of,
        )

    def _ask(self, title: str, text: str, work: Callable[[Sequence[DuplicateGroup]], list[str]]) -> None:
        groups, steps = self.groups, len(self._project.history.steps())

        def done(notes: list[str]) -> None:
            self._settled(notes, len(self._project.history.steps()) > steps)

        heading = f"{title} in {counted(len(groups), 'group')}"
        Message(
            self, heading, text, title, lambda: self._controller.wait(title, lambda _: work(groups), done)
        ).open()

    def _settled(self, notes: Sequence[str] = (), changed: bool = True) -> None:
        for note in notes:
            self._controller.warned.emit(note)
        if changed:
            # Until the list is made anew, a second key press must not act on the settled group.
            self.groups = ()
            self._controller.edited()
            self._controller.moved.emit()
        else:
            self._controller.said.emit("There was nothing to change")
