"""One thing that the window can be told to do."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Command(NamedTuple):
    name: str
    wording: str
    keys: tuple[str, ...] = ()
    """Ctrl is ⌘ on macOS."""
    repeats: bool = False
    """Whether holding the key down does it again."""
    at_cursor: bool = False
    """It changes what is selected in the page's list, so its keys work only while that list has the focus."""
    target: str = ""
    """A page, a dialog or a function that takes the controller, as `module:name` within `gui`.

    Without one, the command is on offer while the page or the workspace lists it in `handlers`.
    """

    def load(self) -> Callable[..., Any]:
        """Imported on first use, so that the window does not wait for pages that it may never show."""
        loaded: Callable[..., Any] = resolve_name(f"tagfix_app.gui.{self.target}")
        return loaded


Entries = dict[str, list[Command]]
"""The pages or menu items to put after the one of each name."""
