"""The commands on the tags that are chosen in a list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.vocabulary.divide_dialog import start_split
from tagfix_app.gui.vocabulary.tag_dialogs import EditTags

if TYPE_CHECKING:
    from tagfix.editing import Images


ON_TAGS = ("rename", "merge", "delete", "move", "leave_out", "pin", "split", "grow")


def tag_commands(
    controller: Controller,
    tags: Sequence[str],
    then: Callable[[str], object],
    selected: Callable[[], Images | None] = lambda: None,
) -> Handlers:
    """`then` is told the tags' new name. `selected` gives the images to which an edit may be limited."""

    def edit(name: str) -> None:
        follow = then if name in ("rename", "merge") else lambda _: None
        EditTags(controller, tags, name, selected(), follow).open()

    def leave_out() -> None:
        learned = any(controller.session.tags[tag].status != "left out" for tag in tags)
        controller.edit_vocabulary(partial(controller.project.vocabulary.leave_out, tags, learned))

    if not tags:
        return {}
    handlers: dict[str, Callable[[], object]] = {
        name: partial(edit, name) for name in ("merge", "delete", "move")
    }
    handlers |= {"leave_out": leave_out, "pin": partial(controller.toggle_pins, tags)}
    if len(tags) == 1:
        handlers |= {"rename": partial(edit, "rename"), "split": partial(start_split, controller, tags[0])}
        handlers["grow"] = lambda: controller.show_page("new_tag").teach(tags[0])
    return handlers
