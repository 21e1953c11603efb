"""The commands on the tag that is chosen in By tag."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from tagfix_app.gui.dialogs.split import start_split
from tagfix_app.gui.dialogs.vocabulary import EditTag
from tagfix_app.gui.parts.cards import SuggestionGrid
from tagfix_app.gui.parts.tag_list import TagList
from tagfix_app.gui.shell.commands import COMMANDS, Handlers
from tagfix_app.gui.shell.controller import Controller


class TagCommands:
    def __init__(self, controller: Controller, tags: TagList, grid: SuggestionGrid) -> None:
        self._controller, self._tags, self._grid = controller, tags, grid
        tags.rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        tags.rows.customContextMenuRequested.connect(self._offer)

    def handlers(self) -> Handlers:
        if (tag := self._tags.tag) is None:
            return {}
        return {
            **{edit: partial(self._edit, tag, edit) for edit in ("rename", "merge", "delete")},
            "leave_out": partial(self._leave_out, tag),
            "split": partial(start_split, self._controller, tag),
        }

    def _edit(self, tag: str, edit: str) -> None:
        places, queue = self._grid.selection.places(), self._grid.queue
        dialog = EditTag(self._controller, tag, edit, len(places), lambda: [queue.path_at(p) for p in places])
        dialog.renamed.connect(self._tags.choose)
        dialog.open()

    def _leave_out(self, tag: str) -> None:
        self._controller.project.vocabulary.leave_out(
            tag, self._controller.session.tags[tag].status != "left out"
        )
        self._controller.edited()

    def _offer(self, point: QPoint) -> None:
        if names := self.handlers():
            menu = QMenu(self._tags)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for name in names:
                menu.addAction(COMMANDS[name].wording, partial(self._controller.asked.emit, name))
            menu.popup(self._tags.rows.viewport().mapToGlobal(point))
