"""Finds out what Qt lacks before it starts, since it would abort the process without a useful word."""

import ctypes
import os
import sys
from pathlib import Path

from tagfix import TagfixError

INSTALL = (
    "on Debian or Ubuntu, run `sudo apt install libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0`; on Fedora, "
    "`sudo dnf install mesa-libEGL mesa-libGL fontconfig libxkbcommon-x11 xcb-util-cursor "
    "xcb-util-keysyms xcb-util-wm`"
)
WITHOUT_WINDOW = "the other commands need no window: see `tagfix --help`"


def require_qt() -> None:
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401
    except ImportError as error:
        remedy = INSTALL if sys.platform == "linux" else "install tagfix again"
        raise TagfixError(f"the window cannot start ({error}); {remedy}") from error
    if sys.platform == "linux" and _uses_x11():
        plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
        _require_x11(Path(plugins, "platforms", "libqxcb.so"))


def _uses_x11() -> bool:
    if platform := os.environ.get("QT_QPA_PLATFORM"):
        return platform == "xcb"
    return not os.environ.get("WAYLAND_DISPLAY")


def _require_x11(plugin: Path) -> None:
    if not (display := os.environ.get("DISPLAY")):
        raise TagfixError(f"there is no display for the window: use a desktop or `ssh -X`; {WITHOUT_WINDOW}")
    try:
        xcb = ctypes.CDLL(str(plugin))
    except OSError as error:
        raise TagfixError(f"the window cannot start ({error}); {INSTALL}") from error
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    if xcb.xcb_connection_has_error(connection):
        raise TagfixError(f"the display {display} does not answer: check $DISPLAY; {WITHOUT_WINDOW}")
    # The connection stays: an X server without a desktop resets when its last client leaves.
