"""The side panel of Browse: the tags of the selected images, and their likely additions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from tagfix.wording import counted
from tagfix_app.gui import theme, wording
from tagfix_app.gui.editing.caption_box import CaptionBox
from tagfix_app.gui.editing.picked import Picked, TagRow
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.vocabulary.tag_dialogs import EditTags
from tagfix_app.gui.widgets.basics import ShortLabel, column, row
from tagfix_app.gui.widgets.fields import TagListField
from tagfix_app.gui.widgets.item_view import ItemView
from tagfix_app.gui.widgets.painting import RIGHT, write
from tagfix_app.gui.widgets.typed_tags import join_tags, split_tags

ON_A_TAG = ("yes", "no", "replace", "pin", "earlier", "later")


class PickedRows(ItemView):
    def __init__(self, drop: Callable[[int, int], None]) -> None:
        """`drop` is told from which place to which a row was dragged."""
        super().__init__("Tags of the selected images")
        self.rows: list[TagRow] = []
        self.total = 0
        self.pinned: list[str] = []
        self._drop, self._dragged = drop, 0

    def cell_size(self) -> QSize:
        return QSize(self.viewport().width(), self.fontMetrics().height() + 12)

    def describe(self, place: int) -> str:
        return " · ".join(filter(None, [self.rows[place].tag, self.look(place)]))

    def look(self, place: int) -> str:
        """What is said beside the name."""
        entry = self.rows[place]
        if entry.suggested:
            return wording.percent(entry.probability) if entry.probability else f"likely on {entry.images:,}"
        share = "" if self.total == 1 else "on all" if entry.images == self.total else f"on {entry.images:,}"
        return " · ".join(filter(None, ["pinned" * (entry.tag in self.pinned), share]))

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        self.paint_cursor(painter, box, place)
        colors, entry, line = theme.colors(), self.rows[place], box.adjusted(10, 0, -8, 0)
        if entry.suggested and place and not self.rows[place - 1].suggested:
            painter.fillRect(QRect(line.left(), 0, line.width(), 1), colors.line)
        color = colors.add if entry.suggested else colors.text
        width = write(
            painter, line, self.look(place), color if entry.suggested else colors.muted, RIGHT, scale=0.9
        )
        name = f"+ {entry.tag}" if entry.suggested else entry.tag
        on_all = not entry.suggested and entry.images == self.total
        write(painter, line.adjusted(0, 0, -width - 8, 0), name, color, bold=on_all)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._dragged = self.current

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.place_at(event.position().toPoint())
        if self.total == 1 and place is not None and self.count and not self.rows[place].suggested:
            self.go_to(place)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragged = self._dragged, self.current
        if self.count and dragged != self.current and not self.rows[dragged].suggested:
            self._drop(dragged, self.current)


class PickedTags(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._edit = controller, controller.project.edit
        self.picked: Picked | None = None
        self.title, self.rows = ShortLabel(role="heading"), PickedRows(self._move)
        self.new_tags = TagListField("Add tags")
        self.new_tags.setPlaceholderText(f"Add tags, with commas between  ({key_of('add_tag')})")
        self.caption = CaptionBox(controller, lines=6)
        wordings = {
            "yes": "Add",
            "no": "Remove",
            "replace": "Replace…",
            "pin": "Pin",
            "earlier": "↑",
            "later": "↓",
        }
        self._buttons = {name: controller.button(name, text) for name, text in wordings.items()}
        buttons = list(self._buttons.values())
        lines = row(*buttons[:3], spacing=4), row(*buttons[3:], spacing=4)
        self.setLayout(
            column(self.title, self.new_tags, self.rows, *lines, self.caption, spacing=6, grow=self.rows)
        )
        controller.offer_menu(self.rows, ON_A_TAG)
        self.new_tags.returnPressed.connect(lambda: controller.attempt(self._add_typed))
        self.rows.moved.connect(self._moved)
        self.rows.activated.connect(lambda: controller.asked.emit("yes"))

    def show_picked(self, picked: Picked | None) -> None:
        """The cursor stays on its tag, where it can."""
        before, self.picked, rows = self._row(), picked, self.rows
        rows.rows = [*picked.held, *picked.likely] if picked else []
        rows.total, rows.pinned = (len(picked.images), picked.pinned) if picked else (0, [])
        rows.empty_text = "No tags" if picked else ""
        names = [entry.tag for entry in rows.rows]
        rows.set_count(
            len(names), names.index(before.tag) if before and before.tag in names else rows.current
        )
        single = picked.single.path if picked and picked.single else None
        self.title.setText(single or f"{counted(rows.total, 'image')} selected")
        self.caption.show_caption(single)
        self.caption.setVisible(single is not None)
        self.new_tags.setEnabled(picked is not None)

    def handlers(self) -> Handlers:
        if not (picked := self.picked):
            return {}
        handlers: dict[str, Callable[[], object]] = {
            "add_tag": self.new_tags.setFocus,
            "copy_tags": partial(self._copy, picked),
            "paste_tags": self._paste,
        }
        if picked.single:
            handlers["caption"] = self.caption.start_typing
        if (entry := self._row()) and entry.suggested:
            handlers |= {answer: partial(self._answer, picked, entry.tag, answer) for answer in ("yes", "no")}
        elif entry:
            handlers["no"] = partial(self._change, remove=[entry.tag])
            handlers["pin"] = partial(self._controller.toggle_pins, [entry.tag])
            handlers["replace"] = lambda: EditTags(
                self._controller, [entry.tag], "replace", picked.images
            ).open()
            if entry.images < len(picked.images):
                handlers["yes"] = partial(self._change, add=[entry.tag])
            for name, place in (("earlier", self.rows.current - 1), ("later", self.rows.current + 1)):
                if picked.single and 0 <= place < len(picked.held):
                    handlers[name] = partial(self._move, self.rows.current, place)
        return handlers

    def _row(self) -> TagRow | None:
        return self.rows.rows[self.rows.current] if self.rows.count else None

    def _moved(self) -> None:
        handlers, entry = self.handlers(), self._row()
        for name, button in self._buttons.items():
            button.setEnabled(name in handlers)
        suggested = bool(entry and entry.suggested)
        self._buttons["yes"].setText("Add" if suggested or self.rows.total == 1 else "Add to all")
        self._buttons["no"].setText("Don’t add" if suggested else "Remove")
        self._buttons["pin"].setText("Unpin" if entry and entry.tag in self.rows.pinned else "Pin first")
        self._controller.moved.emit()

    def _add_typed(self) -> None:
        if tags := self.new_tags.tags():
            self._change(add=tags)
        self.new_tags.finish()

    def _copy(self, picked: Picked) -> None:
        QApplication.clipboard().setText(join_tags(entry.tag for entry in picked.held))
        self._controller.said.emit(f"Copied {counted(len(picked.held), 'tag')}")

    def _paste(self) -> None:
        if tags := split_tags(QApplication.clipboard().text(), self._controller.session.tags):
            self._change(add=tags)

    def _change(self, add: Sequence[str] = (), remove: Sequence[str] = ()) -> None:
        if picked := self.picked:
            edit = partial(self._edit.tags, picked.images, add=add, remove=remove, seen=picked.seen)
            self._controller.change(edit, len(picked.images) * (len(add) + len(remove)))

    def _answer(self, picked: Picked, tag: str, answer: str) -> None:
        pairs, seen = picked.additions(tag), set(picked.seen)
        verdicts = (
            replace(pair.accepted("seen" if pair.image in seen else "bulk"), present=answer) for pair in pairs
        )
        self._controller.review(verdicts, len(pairs))

    def _move(self, start: int, end: int) -> None:
        """Pinned tags move among themselves, on every image."""
        assert self.picked and self.picked.single
        path, pinned, tags = (
            self.picked.single.path,
            self.picked.pinned,
            [row.tag for row in self.picked.held],
        )
        self.rows.go_to(start)
        tag, other = tags[start], tags[end]
        if (tag in pinned) != (other in pinned):
            self._controller.said.emit(f"Pinned tags stay first. {key_of('pin')} pins or unpins a tag")
            return
        order = [name for name in (pinned if tag in pinned else tags) if name != tag]
        order.insert(order.index(other) + (end > start), tag)
        self._controller.change(
            lambda: self._edit.pin(order) if tag in pinned else self._edit.reorder(path, order)
        )
