"""Finds and replaces text in the names of the tags."""

from collections.abc import Callable

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.find_and_replace import FindAndReplace


class ReplaceInNames(FindAndReplace):
    def __init__(self, controller: Controller) -> None:
        replace = controller.project.vocabulary.replace_in_names
        super().__init__(controller, "tag name", {"Tag": 0, "New name": 0}, replace)

    def carry_out(self, replace: Callable[[], object]) -> None:
        if self.count:
            self.controller.edit_vocabulary(replace)

    def cells(self, found: str, result: str) -> tuple[str, str]:
        return found, f"{result}  (merges)" if result in self.controller.session.tags else result
