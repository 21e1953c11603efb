"""The menu bar, and the way from a menu item or its key to whoever handles it now."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QWidget

from tagfix_app.gui import theme
from tagfix_app.gui.shell.commands import COMMANDS, MENUS
from tagfix_app.gui.shell.preferences import Preferences
from tagfix_app.gui.widgets.basics import no_mnemonic

RELEARN_AFTER = (0, 10, 25, 50, 100, 250)
FIELDS_OWN = ("undo", "redo", "copy_tags", "paste_tags")
"""In a text field, these commands' keys act on the text."""
ROLES = {"quit": QAction.MenuRole.QuitRole, "about": QAction.MenuRole.AboutRole}


class CursorKeyGuard(QObject):
    """Stops an action's keys, though not its menu item, unless `allowed`."""

    def __init__(self, parent: QObject, allowed: Callable[[str], bool]) -> None:
        super().__init__(parent)
        self._allowed = allowed

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.Shortcut and not self._allowed(watched.objectName())


class FieldKeyGuard(QObject):
    """Keeps the window's Ctrl keys working in text fields, which on Linux take Ctrl+E and others."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        others = (command for name, command in COMMANDS.items() if name not in FIELDS_OWN)
        self._keys = [QKeySequence(key) for command in others for key in command.keys if "Ctrl+" in key]
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def _watch(self, _: QWidget | None, focused: QWidget | None) -> None:
        is_field = focused and focused.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        if focused and is_field and focused.window() is self._window:
            focused.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ShortcutOverride
        return asked and isinstance(event, QKeyEvent) and QKeySequence(event.keyCombination()) in self._keys


class Menus:
    def __init__(
        self,
        window: QMainWindow,
        preferences: Preferences,
        perform: Callable[[str], None],
        reopen: Callable[[str, str], None],
        may_act_at_cursor: Callable[[str], bool],
    ) -> None:
        self.actions: dict[str, QAction] = {}
        self._preferences = preferences
        self._reopen = reopen
        self._enabled = set(COMMANDS)
        guard = CursorKeyGuard(window, may_act_at_cursor)
        FieldKeyGuard(window)
        menus = {title: window.menuBar().addMenu(title) for title in MENUS}
        for title, commands in MENUS.items():
            for command in commands:
                if command is None:
                    menus[title].addSeparator()
                    continue
                self.actions[command.name] = action = menus[title].addAction(command.wording)
                action.setShortcuts([QKeySequence(key) for key in command.keys])
                action.setAutoRepeat(command.repeats)
                action.setMenuRole(ROLES.get(command.name, QAction.MenuRole.NoRole))
                action.triggered.connect(lambda _=False, name=command.name: perform(name))
                if command.at_cursor:
                    action.setObjectName(command.name)
                    action.installEventFilter(guard)

        self._recent = QMenu("Open recent", window)
        self._recent.aboutToShow.connect(self._list_recent)
        menus["&File"].insertMenu(self.actions["demo"], self._recent)
        counts = [(f"After {count} verdicts" if count else "Never", count) for count in RELEARN_AFTER]
        self._offer(menus["&Learn"], "Relearn by itself", "relearn_after", counts)
        themes = self._offer(menus["&View"], "Theme", "theme", [(t.capitalize(), t) for t in theme.THEMES])
        themes.triggered.connect(lambda: theme.apply(preferences.theme))

    def enable_only(self, names: Iterable[str]) -> None:
        enabled = set(names)
        for name in enabled ^ self._enabled:
            self.actions[name].setEnabled(name in enabled)
        self._enabled = enabled

    def _offer(
        self, menu: QMenu, title: str, name: str, options: Iterable[tuple[str, object]]
    ) -> QActionGroup:
        """A submenu that sets one of the preferences."""
        menu.addSeparator()
        submenu, group = menu.addMenu(title), QActionGroup(menu)
        for wording, value in options:
            action = group.addAction(submenu.addAction(wording))
            action.setCheckable(True)
            action.setChecked(value == getattr(self._preferences, name))
            action.setData(value)
        group.triggered.connect(lambda action: setattr(self._preferences, name, action.data()))
        return group

    def _list_recent(self) -> None:
        self._recent.clear()
        for collection, project in self._preferences.recent:
            self._recent.addAction(
                no_mnemonic(str(Path(collection))), partial(self._reopen, collection, project)
            )
        if not self._preferences.recent:
            self._recent.addAction("Nothing yet").setEnabled(False)
