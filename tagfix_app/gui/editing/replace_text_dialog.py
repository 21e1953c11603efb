"""Finds and replaces text in the captions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.find_and_replace import FindAndReplace

if TYPE_CHECKING:
    from tagfix.editing import Images


class ReplaceText(FindAndReplace):
    def __init__(self, controller: Controller, selected: Images | None = None) -> None:
        columns = {"Image": 22, "New caption": 0}
        super().__init__(controller, "caption", columns, controller.project.edit.replace_text, selected)

    def carry_out(self, replace: Callable[[], object]) -> None:
        self.controller.change(replace, self.count)
