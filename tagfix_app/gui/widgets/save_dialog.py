"""Asks where to save a table or a report, and writes it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QIODevice, QSaveFile
from PySide6.QtWidgets import QFileDialog, QWidget

from tagfix import Progress, TagfixError
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.waiting_dialog import Waiting


def save_text(
    controller: Controller, parent: QWidget, title: str, name: str, make: Callable[[Progress], str]
) -> None:
    suffix, source = Path(name).suffix, controller.project.source
    kinds = f"{suffix[1:].upper()} (*{suffix})"
    if chosen := QFileDialog.getSaveFileName(parent, title, str(Path.home() / name), kinds)[0]:
        # Without the mark at its start, Excel does not take a CSV file for UTF-8.
        path, encoding = Path(chosen), "utf-8-sig" if suffix == ".csv" else "utf-8"
        if path.exists() and path.samefile(source):
            raise TagfixError(f"{path}: holds the collection's tags; choose another name")
        said = controller.said.emit
        Waiting(
            parent,
            title,
            lambda progress: _write(path, make(progress).encode(encoding)),
            lambda _: said(f"Saved {path}"),
        ).open()


def _write(path: Path, data: bytes) -> None:
    file = QSaveFile(str(path))
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(data) >= 0 and file.commit()):
        raise TagfixError(f"{path}: cannot be written ({file.errorString()}); choose another place")
