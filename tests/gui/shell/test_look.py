from pathlib import Path

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton, QLabel, QMenu, QScrollArea, QWidget

import tagfix
from tagfix.encoders import device_name
from tagfix_app.gui import theme
from tagfix_app.gui.shell.commands import COMMANDS, PAGE_NAMES
from tagfix_app.gui.widgets.basics import no_mnemonic, tooltip
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.log import log_path

SMALL_SCREEN = QSize(1066, 640)
"""1600 x 1000 at 150%, less the title bar."""
MARKUP = "<b>a&b</b>"


def test_every_page_fits_names_its_controls_and_keeps_text_as_text(start, sample):
    with sample.open() as project:
        project.vocabulary.rename("dog", MARKUP + " and a very long name" * 10)
    user = start().open(sample.folder)
    user.choose_tag(MARKUP)
    user.press("A")
    user.press("Ctrl+F")
    user.type("-tree")
    user.press("Return")
    user.workspace.notice.tell("A notice takes room too")
    user.window.resize(SMALL_SCREEN)
    for name in PAGE_NAMES:
        user.menu(name)
        user.until_page_is_idle()
        assert user.window.size() == SMALL_SCREEN, name
        assert user.window.minimumSizeHint().expandedTo(SMALL_SCREEN) == SMALL_SCREEN, name
        for widget in user.workspace.findChildren(QWidget):
            if isinstance(widget, QLabel) and MARKUP in widget.text():
                assert widget.textFormat() == Qt.PlainText
            if widget.isVisible() and widget.focusPolicy() & Qt.TabFocus and not widget.focusProxy():
                assert widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text())
            if widget.isVisible() and isinstance(widget, QScrollArea):
                assert not widget.horizontalScrollBar().maximum(), name
            if widget.isVisible() and isinstance(widget, Table):
                assert min(map(widget.columnWidth, range(widget.model().columnCount()))) > 45, name
    assert "&lt;b&gt;a&amp;b" in tooltip(MARKUP)
    assert QKeySequence.mnemonic(no_mnemonic(MARKUP)).isEmpty()


def test_tab_reaches_every_control(user):
    user.press("A", "Ctrl+L")
    user.until_idle()
    for name in PAGE_NAMES:
        user.menu(name)
        user.until(lambda: getattr(user.page, "inspector", True))
        reached = set()
        for _ in range(60):
            user.press("Tab")
            reached.add(user.window.focusWidget())
        for widget in user.page.findChildren(QWidget):
            usable = widget.isVisible() and widget.isEnabled() and widget.focusPolicy() & Qt.TabFocus
            if usable and not widget.focusProxy():
                assert widget in reached, (name, widget)


def test_the_theme_and_the_layout_are_remembered(user, start, sample):
    [themes] = [menu for menu in user.window.findChildren(QMenu) if menu.title() == "Theme"]
    themes.actions()[2].trigger()
    user.press("W", "+")
    width = user.page.grid.card_width
    assert user.page.grid.grab().toImage().pixelColor(0, 0) == theme.DARK.window
    theme.apply("light")
    user = start().open(sample.folder)
    user.press("Ctrl+2")
    assert (theme.colors(), user.page.grid.card_width) == (theme.DARK, width)
    assert not user.workspace.why.isVisible()
    theme.apply("light")


@pytest.mark.parametrize("colors", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks(colors):
    def luminance(color):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color.getRgbF()[:3]]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    for ink in (colors.text, colors.muted, colors.add, colors.remove, colors.warning):
        for ground in (colors.window, colors.panel, colors.selection):
            darker, lighter = sorted([luminance(ink), luminance(ground)])
            assert lighter / darker >= 4.5, (ink.name(), ground.name())


def test_the_help_sheet_and_the_manual_list_every_key(start):
    user = start()
    user.press("F1")
    sheet = {label.text() for label in user.dialog.findChildren(QLabel)}
    manual = "".join(page.read_text("utf-8") for page in (Path(__file__).parents[3] / "docs").glob("*.md"))
    keys = [key for command in COMMANDS.values() for key in command.keys]
    assert len(keys) == len(set(keys))
    for command in COMMANDS.values():
        if command.keys and command.name != "keys":
            assert command.wording.rstrip("…") in sheet
            assert f"`{command.keys[0]}`" in manual


def test_every_command_finds_its_target():
    assert all(callable(command.load()) for command in COMMANDS.values() if command.target)


def test_about_names_the_version_the_device_and_the_log(start):
    user = start()
    user.menu("about")
    assert tagfix.__version__ in user.dialog.windowTitle()
    user.until(lambda: f"run on: {device_name()}" in user.dialog.text.text())
    text = user.dialog.text
    assert str(log_path()) in text.text()
    assert text.height() >= text.heightForWidth(text.width())
