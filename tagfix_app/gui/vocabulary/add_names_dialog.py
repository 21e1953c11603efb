"""Adds many tags by their names."""

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import label
from tagfix_app.gui.widgets.dialog import Dialog
from tagfix_app.gui.widgets.typed_tags import split_tags
from tagfix_app.gui.wording import use_siglip


class AddNames(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Add a list of names", "Add and learn")
        self._controller = controller
        self.names = QPlainTextEdit(tabChangesFocus=True)
        self.names.setAccessibleName("Names")
        self.siglip = QCheckBox(use_siglip(controller.project.settings))
        self.siglip.setChecked(True)
        about = label(
            "One on each line, or with commas between. Each gets suggestions from its name.", wrap=True
        )
        self.fill(about, self.names, self.siglip, grow=self.names)
        self.siglip.setVisible(not controller.session.reads_names)

    def confirm(self) -> None:
        controller = self._controller
        lines = self.names.toPlainText().splitlines()
        names = controller.project.vocabulary.add([name for line in lines for name in split_tags(line)])
        controller.edited()
        self.accept()
        if self.siglip.isChecked() and not controller.session.reads_names:
            controller.learn_with_siglip()
        else:
            controller.session.chosen_settings.setdefault(
                "image_views", controller.project.settings.image_views
            )
            controller.asked.emit("learn")
        controller.show_page("by_tag").tags.choose(names[0])
