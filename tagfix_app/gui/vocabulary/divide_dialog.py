"""Divides a tag's images, or the untagged ones, into two groups for the reviewer to name."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QKeyEvent, QPainter

from tagfix.wording import counted
from tagfix_app.gui import theme
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, column, label, row
from tagfix_app.gui.widgets.cards import PictureGrid
from tagfix_app.gui.widgets.dialog import Dialog
from tagfix_app.gui.widgets.fields import TagField
from tagfix_app.gui.widgets.painting import view_bars, write
from tagfix_app.gui.wording import percent

if TYPE_CHECKING:
    from tagfix.vocabulary import Split


def start_split(controller: Controller, tag: str | None) -> None:
    settings = controller.session.changed_settings()
    controller.wait(
        "Finding two groups",
        lambda progress: controller.project.split(tag, progress=progress, **settings),
        lambda split: NameGroups(controller, tag, split).open(),
    )


class Group(PictureGrid):
    def __init__(self, controller: Controller, name: str, split: Split, which: int) -> None:
        super().__init__(name, controller.thumbnails, card_width=140)
        self.paths = [member.image for member in split.groups[which]]
        self._members = {member.image: member for member in split.groups[which]}
        self._views = split.views
        self.set_count(len(self.paths))

    def path_at(self, place: int) -> str:
        return self.paths[place]

    def caption_height(self) -> int:
        return 2 * self.fontMetrics().height() + 6

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        member, height = self._members.get(self.paths[place]), self.fontMetrics().height() + 2
        line = QRect(box.left(), box.top(), box.width(), height)
        write(
            painter, line, percent(member.probability) if member else "Moved", theme.colors().text, bold=True
        )
        if member:
            view_bars(painter, box.adjusted(0, height + 1, 0, 2), self._views, member.views)

    def hand_over(self, other: Group) -> None:
        places = self.selection.places()
        other.paths[:0] = [self.paths[place] for place in places]
        self.paths = [path for place, path in enumerate(self.paths) if place not in self.selection]
        other.set_count(len(other.paths))
        self.set_count(len(self.paths), places[0] if places else 0)


class NameGroups(Dialog):
    def __init__(self, controller: Controller, tag: str | None, split: Split) -> None:
        super().__init__(
            controller.widget, f"Split “{tag}”" if tag else "Split the untagged images", "Apply the names"
        )
        self._controller, self._tag = controller, tag
        self.groups = [Group(controller, f"Group {which + 1}", split, which) for which in range(2)]
        self.names = [TagField(f"Name of group {which + 1}") for which in range(2)]
        self._sizes = [label(role="muted") for _ in range(2)]
        sides = row(spacing=16)
        for which, (group, name, size) in enumerate(zip(self.groups, self.names, self._sizes, strict=True)):
            name.offer(controller.session.tags)
            name.setPlaceholderText(
                f"A name for this group; empty {f'keeps “{tag}”' if tag else 'adds no tag'}"
            )
            name.textChanged.connect(self._check)
            move = button("Move to the other group  (Space)", partial(self._move, which))
            move.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            group.activated.connect(self.confirm_button.click)
            sides.addLayout(column(name, group, row(move, None, size)), 1)
        self.fill(label("The most typical images come first. You can undo this.", "muted"), sides, grow=sides)
        self.resize(controller.widget.size() * 0.9)
        self._check()
        self.names[0].setFocus()

    def confirm(self) -> None:
        self._controller.project.vocabulary.divide(self._tag, self._named())
        self.accept()
        self._controller.edited()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.focusWidget() in self.groups:
            self._move(self.groups[1].hasFocus())
        else:
            super().keyPressEvent(event)

    def _named(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for name, group in zip(self.names, self.groups, strict=True):
            if name.tag() and group.paths:
                named.setdefault(name.tag(), []).extend(group.paths)
        return named

    def _move(self, which: int) -> None:
        self.groups[which].hand_over(self.groups[1 - which])
        self._check()

    def _check(self) -> None:
        self.confirm_button.setEnabled(bool(self._named().keys() - {self._tag}))
        for size, group in zip(self._sizes, self.groups, strict=True):
            size.setText(counted(len(group.paths), "image"))
