"""No key acts on something that lacks the focus."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tagfix_app.gui.editing.caption_box import CaptionBox
from tagfix_app.gui.shell.commands import COMMANDS

KEYS = [key for command in COMMANDS.values() if command.at_cursor for key in command.keys]
LISTS = {
    "browse": lambda page: [page.grid, page.panel.rows],
    "by_tag": lambda page: [page.grid],
    "by_image": lambda page: [page.rows],
    "teach": lambda page: [page.viewer],
    "vocabulary": lambda page: [page.rows],
    "history": lambda page: [page.table],
}


@pytest.mark.parametrize("name", LISTS)
def test_keys_change_nothing_from_any_other_control(user, name):
    user.press("A")
    user.menu(name)
    user.until(lambda: name != "teach" or user.page.pair())
    controls = [
        widget
        for widget in user.page.findChildren(QWidget)
        if widget.isVisible() and widget.isEnabled() and widget.focusPolicy() & Qt.TabFocus
        if widget not in LISTS[name](user.page) and not isinstance(widget, CaptionBox)
    ]
    assert controls
    for control in controls:
        own = ("P", "Ctrl+Shift+L") if name == "by_tag" and control is user.page.tags.rows else ()
        for key in set(KEYS) - set(own):
            control.setFocus()
            user.press(key)
        assert (len(user.project.history.steps()), user.dialog) == (1, None), control
        if hasattr(control, "completer") and control.completer():
            control.completer().popup().hide()


def test_del_on_the_images_of_browse_removes_no_tag(user):
    user.press("Ctrl+7", "Ctrl+A", "Del", "N", "P", "X")
    assert (len(user.project.history.steps()), user.dialog) == (0, None)


def test_typing_a_caption_gives_no_verdict(user):
    user.press("Ctrl+3", "E")
    path = user.page.viewer.path
    user.type("any run 12 [x]")
    user.press("Backspace", "Del", "Return")
    user.type(" and y")
    user.press("Ctrl+2")
    assert (user.verdicts(), user.project.image(path).text) == ([], "any run 12 [x and y")


@pytest.mark.parametrize("typed", ["", "ca"])
def test_the_windows_keys_work_in_a_text_field(user, typed):
    user.press("Ctrl+3", "T")
    user.type(typed)
    user.press("Ctrl+E")
    assert user.dialog.windowTitle() == "Export"


def test_commas_part_the_typed_tags(user):
    user.press("Ctrl+3", "T")
    user.type("smile, brown hair")
    user.press("Return")
    assert [tag for _, tag, _ in user.verdicts()] == ["smile", "brown hair"]


def test_finding_a_tag_that_does_not_exist_leads_nowhere(user):
    user.choose_tag("fish")
    user.choose_tag("doge")
    assert (user.page.tags.tag, user.page.tags.search.hasFocus()) == ("fish", True)
