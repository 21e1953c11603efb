"""The frame of every dialog."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from tagfix import TagfixError
from tagfix_app.gui.widgets.basics import Part, column, label, no_mnemonic, row
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.wording import sentence


class Dialog(QDialog):
    """A subclass calls `fill`, and acts in `confirm`. A `TagfixError` is shown in place."""

    def __init__(self, parent: QWidget, title: str, confirm: str = "", cancel: str = "Cancel") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(460)
        self.problem = label(role="warning", wrap=True)
        self.problem.hide()
        self.buttons = QDialogButtonBox()
        self.cancel_button = self.buttons.addButton(cancel, QDialogButtonBox.ButtonRole.RejectRole)
        self.confirm_button = self.cancel_button
        if confirm:
            self.cancel_button.setAutoDefault(False)
            role = QDialogButtonBox.ButtonRole.AcceptRole
            self.confirm_button = self.buttons.addButton(no_mnemonic(confirm), role)
            self.confirm_button.setProperty("role", "primary")
            self.confirm_button.setDefault(True)
        self.foot = row(self.buttons, grow=self.buttons)
        """Further buttons go at its start: within the box, Tab would skip them."""
        self.buttons.accepted.connect(lambda: self.attempt(self.confirm))
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self._end_tasks)

    def fill(self, *parts: Part, grow: Part = None) -> None:
        heading = label(self.windowTitle(), "title", wrap=True)
        self.setLayout(column(heading, *parts, self.problem, 4, self.foot, margin=20, spacing=10, grow=grow))

    def event(self, event: QEvent) -> bool:
        """Qt does not make room for wrapped text that grows."""
        handled = super().event(event)
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show) and (layout := self.layout()):
            self.setMinimumHeight(max(layout.totalMinimumHeightForWidth(self.width()), 0))
        return handled

    def new_task(self) -> Task:
        task = Task(self)
        task.failed.connect(self.show_error)
        return task

    def confirm(self) -> None:
        self.accept()

    def show_error(self, error: Exception) -> None:
        self.problem.setText(sentence(describe(error)))
        self.problem.show()

    def attempt(self, action: Callable[[], object]) -> None:
        self.problem.hide()
        try:
            action()
        except TagfixError as error:
            self.show_error(error)

    def _end_tasks(self) -> None:
        for task in self.findChildren(Task):
            task.shutdown()


class Message(Dialog):
    """Tells something or, with `confirm` and `then`, asks."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        text: str,
        confirm: str = "",
        then: Callable[[], object] | None = None,
    ) -> None:
        super().__init__(parent, title, confirm, "Cancel" if confirm else "Close")
        self.text = label(text, wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.fill(self.text)
        if then:
            self.accepted.connect(then)


def form(rows: dict[str, QWidget]) -> QFormLayout:
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    layout.setHorizontalSpacing(14)
    layout.setContentsMargins(0, 0, 0, 0)
    for wording, field in rows.items():
        layout.addRow(wording, field)
    return layout
