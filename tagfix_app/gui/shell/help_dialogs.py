"""The sheet of keys, and About."""

import platform
from importlib import metadata

from PySide6.QtCore import QUrl, qVersion
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtWidgets import QFormLayout, QWidget

import tagfix
from tagfix_app.gui.shell.commands import LIST_KEYS, MENUS, key_of
from tagfix_app.gui.widgets.basics import button, column, label, row
from tagfix_app.gui.widgets.dialog import Dialog, Message
from tagfix_app.log import log_path

COLUMNS = (("Review", "Lists", "Learn"), ("Go", "View"), ("Edit", "Tags", "File"))
LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pillow", "onnxruntime")


class Keys(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Keys", cancel="Close")
        native = QKeySequence.SequenceFormat.NativeText
        sections = {
            title.replace("&", ""): [
                (c.wording.rstrip("…"), key_of(c.name)) for c in commands if c and c.keys
            ]
            for title, commands in MENUS.items()
        }
        sections["Lists"] = [(what, QKeySequence(key).toString(native) or key) for what, key in LIST_KEYS]
        columns = []
        for titles in COLUMNS:
            lines = QFormLayout(horizontalSpacing=12, verticalSpacing=3)
            for title in titles:
                heading = label(title, "muted")
                heading.setContentsMargins(0, 10, 0, 2)
                lines.addRow(heading)
                for what, key in sections[title]:
                    lines.addRow(label(key, "heading"), label(what))
            columns.append(column(lines, None))
        self.fill(row(*columns, spacing=28))
        self.setMinimumWidth(self.sizeHint().width())


class About(Message):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, f"tagfix {tagfix.__version__}", _facts("…"))
        folder = QUrl.fromLocalFile(log_path().parent)
        show_log = button("Open the log’s folder", lambda: QDesktopServices.openUrl(folder))
        self.foot.insertWidget(0, show_log)
        self.new_task().start(lambda _: _facts(_device()), self.text.setText)


def _device() -> str:
    from tagfix.encoders import device_name  # The start page does not wait for the encoders.

    return device_name()


def _facts(device: str) -> str:
    installed = {
        found.name.lower(): found.version for name in LIBRARIES for found in metadata.distributions(name=name)
    }
    versions = {"Python": platform.python_version(), "Qt": qVersion()} | installed
    lines = [
        "Finds the missing and wrong tags of an image collection, and learns from your review.\n",
        ", ".join(f"{name} {version}" for name, version in versions.items()) + "\n",
        f"System: {platform.system()} {platform.machine()}",
        f"The encoders run on: {device}",
        f"Log: {log_path()}",
    ]
    return "\n".join(lines)
