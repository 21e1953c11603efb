"""Sorts the tags within each image."""

from functools import partial

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import choice, label
from tagfix_app.gui.widgets.dialog import Dialog, form
from tagfix_app.gui.widgets.fields import Scope

ORDERS = [("By name", "name"), ("By frequency, the commonest first", "frequency")]


class SortTags(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Sort each image’s tags", "Sort")
        self._controller = controller
        self.order, self.scope = choice("Order", ORDERS), Scope(controller.session, None)
        about = label("Pinned tags stay first, and a tag stays on its line.", "muted")
        self.fill(form({"Order": self.order, "Where": self.scope}), about)

    def confirm(self) -> None:
        project, images = self._controller.project, self.scope.images()
        sort = partial(project.edit.sort_tags, self.order.currentData(), images)
        self.accept()
        self._controller.change(sort, len(project.images() if images is None else images))
