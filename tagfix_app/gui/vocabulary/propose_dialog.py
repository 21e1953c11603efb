"""Proposes tags from what the pictures show. The user ticks some, adds others, and goes on to review."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QLineEdit

import tagfix
from tagfix import encoders
from tagfix.wording import counted
from tagfix_app.gui import theme
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, label, row
from tagfix_app.gui.widgets.dialog import Dialog
from tagfix_app.gui.widgets.item_view import ItemView
from tagfix_app.gui.widgets.painting import CENTRE, fill, write
from tagfix_app.gui.widgets.task_progress import TaskProgress
from tagfix_app.gui.widgets.thumbnails import Thumbnails
from tagfix_app.gui.widgets.typed_tags import split_tags

if TYPE_CHECKING:
    from tagfix.vocabulary import ProposedTag

MOST_PROPOSED = 100
ROW_HEIGHT, TICK_SIDE, NAME_WIDTH, SAMPLE_WIDTH = 88, 22, 230, 104


class Proposals(ItemView):
    """A row for each tag, with its samples. A click or Space ticks it."""

    ticks_changed = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__("Proposed tags", False)
        self.proposed: Sequence[ProposedTag] = ()
        self.ticked: set[int] = set()
        self._thumbnails = thumbnails
        thumbnails.loaded.connect(self.redraw)

    def tick(self, places: set[int]) -> None:
        self.ticked = places
        self.redraw()
        self.ticks_changed.emit()

    def cell_size(self) -> QSize:
        return QSize(self.viewport().width(), ROW_HEIGHT)

    def describe(self, place: int) -> str:
        each = self.proposed[place]
        return f"{each.tag}, seen on {counted(each.images, 'image')}" + ", ticked" * (place in self.ticked)

    def look(self, place: int) -> object:
        return place in self.ticked, [
            self._thumbnails.get(path) is None for path in self.proposed[place].samples
        ]

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        colors, each, middle = theme.colors(), self.proposed[place], box.center().y()
        fill(
            painter,
            box.adjusted(2, 2, -2, -2),
            colors.selection if place in self.selection else colors.panel,
            7,
        )
        tick = QRect(box.left() + 12, middle - TICK_SIDE // 2, TICK_SIDE, TICK_SIDE)
        fill(painter, tick, colors.accent if place in self.ticked else colors.line, 5)
        write(painter, tick, "✓" * (place in self.ticked), colors.on_accent, CENTRE, bold=True)
        height = self.fontMetrics().height() + 2
        line = QRect(tick.right() + 12, middle - height, NAME_WIDTH - tick.right() - 16, height)
        write(painter, line, each.tag, colors.text, bold=True)
        write(painter, line.translated(0, height), f"Seen on {counted(each.images, 'image')}", colors.muted)
        for slot, path in enumerate(each.samples):
            left = box.left() + NAME_WIDTH + slot * SAMPLE_WIDTH
            self._thumbnails.paint(
                painter, QRect(left, box.top() + 6, SAMPLE_WIDTH - 4, ROW_HEIGHT - 12), path
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if (
            event.button() == Qt.MouseButton.LeftButton
            and self.place_at(event.position().toPoint()) is not None
        ):
            self._toggle()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.count:
            self._toggle()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.ignore()
        else:
            super().keyPressEvent(event)

    def _toggle(self) -> None:
        chosen = set(self.selection.places())
        self.tick(self.ticked - chosen if chosen <= self.ticked else self.ticked | chosen)


class ProposeTags(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Which tags do you want?", "Find their images")
        self._controller = controller
        self.about, self.rows = label(wrap=True), Proposals(controller.thumbnails)
        self.others = QLineEdit(placeholderText="Other tags, in any language, with commas between")
        self.others.setAccessibleName("Other tags")
        tick_all = button("Tick all", lambda: self.rows.tick(set(range(self.rows.count))))
        tick_all.setAutoDefault(False)
        task = self.new_task()
        below = row(tick_all, self.others, grow=self.others)
        self.fill(self.about, TaskProgress(task), self.rows, below, grow=self.rows)
        self.resize(NAME_WIDTH + 5 * SAMPLE_WIDTH + 70, 660)
        for change in (self.rows.ticks_changed, self.others.textChanged):
            change.connect(self._offer_confirming)
        self._offer_confirming()
        chosen = (
            {"model_dir": folder} if (folder := controller.session.chosen_settings.get("model_dir")) else {}
        )

        needed = replace(controller.project.settings, image_views=("siglip2",), views={}, **chosen)
        first = (
            f"some minutes and {download}"
            if (download := encoders.download_in_words(needed))
            else "some minutes"
        )
        self.about.setText(f"Looking at the pictures with SigLIP 2. The first time, that takes {first}.")

        def propose(progress: tagfix.Progress) -> list[ProposedTag]:
            return controller.project.propose_tags(MOST_PROPOSED, progress=progress, **chosen)

        task.start(propose, self._show)

    def confirm(self) -> None:
        controller = self._controller
        names = controller.project.vocabulary.add(self._names())
        controller.edited()
        self.accept()
        controller.learn_with_siglip()
        controller.show_page("by_tag").tags.choose(names[0])

    def _names(self) -> list[str]:
        ticked = [self.rows.proposed[place].tag for place in sorted(self.rows.ticked)]
        return [*ticked, *split_tags(self.others.text())]

    def _offer_confirming(self) -> None:
        self.confirm_button.setEnabled(bool(self._names()))

    def _show(self, proposed: list[ProposedTag]) -> None:
        self.about.setText(
            "The pictures plainly show these. Tick those that you want, with a click or Space."
        )
        self.rows.proposed, self.rows.empty_text = (
            proposed,
            "They show none of the built-in names that is new.",
        )
        self.rows.set_count(len(proposed))
        if not self.others.text():
            self.rows.setFocus()
