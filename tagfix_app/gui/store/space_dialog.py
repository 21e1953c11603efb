"""Shows what the project folder takes on the disk, and frees the parts that are ticked."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import label
from tagfix_app.gui.widgets.dialog import Dialog
from tagfix_app.sizes import megabytes


class DiskSpace(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Disk space", "Free", "Close")
        self._controller = controller
        self._task = self.new_task()
        self.boxes: dict[str, QCheckBox] = {}
        parts, grid = controller.project.space(), QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setColumnStretch(2, 1)
        for line, each in enumerate(parts):
            self.boxes[each.part] = box = QCheckBox(each.part.capitalize())
            box.setEnabled(each.freeable and each.bytes > 0)
            box.setChecked(each.part == "models" and each.bytes > 0)
            box.toggled.connect(self._choice_changed)
            grid.addWidget(box, line, 0)
            grid.addWidget(label(megabytes(each.bytes)), line, 1, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(label(each.description, "muted", wrap=True), line, 2)
        total = megabytes(sum(each.bytes for each in parts))
        self.fill(label(f"{total} in {controller.project.folder}", wrap=True), grid)
        self.setMinimumWidth(760)
        self._choice_changed()

    def confirm(self) -> None:
        chosen, project = self._chosen(), self._controller.project
        self.confirm_button.setEnabled(False)
        self._task.start(lambda _: project.free_space(*chosen), self._freed)

    def show_error(self, error: Exception) -> None:
        super().show_error(error)
        self._choice_changed()

    def _chosen(self) -> list[str]:
        return [part for part, box in self.boxes.items() if box.isChecked()]

    def _choice_changed(self) -> None:
        self.confirm_button.setEnabled(bool(self._chosen()))

    def _freed(self, gained: int) -> None:
        self.accept()
        self._controller.take_in(keep_lists=True)
        self._controller.said.emit(f"Freed {megabytes(gained)}")
