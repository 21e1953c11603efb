"""A data set's splits: which are protected, and the verdicts that were given on one alone."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QWidget

from tagfix.wording import counted
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import label
from tagfix_app.gui.widgets.dialog import Dialog, Message, form
from tagfix_app.gui.wording import sentence

if TYPE_CHECKING:
    from tagfix.review import Review


NO_SPLITS = (
    "This collection has no splits. To work on a whole data set, open the folder that holds "
    "train, val and test."
)
PROTECTION = (
    "A test split that a model has corrected flatters models like it. So a protected split takes only "
    "verdicts that you saw: none in bulk, by a rule or from a duplicate. A change here lasts until "
    "the collection is closed."
)


class Splits(Dialog):
    def __init__(self, controller: Controller) -> None:
        project, self._controller = controller.project, controller
        waiting = project.splits_reviewed_alone()
        super().__init__(controller.widget, "Splits", "Bring the verdicts in" if waiting else "", "Close")
        self.protected: dict[str, QCheckBox] = {}
        rows: dict[str, QWidget] = {}
        for name, count in project.splits.items():
            rows[f"{name}, {counted(count, 'image')}"] = self.protected[name] = box = QCheckBox("Protected")
            box.setAccessibleName(f"Protect {name}")
            box.setChecked(name in project.protected_splits)
            box.setEnabled(name in project.held_out_splits)
            box.toggled.connect(partial(self._protect, name))
        if not rows:
            self.fill(label(NO_SPLITS, wrap=True))
            return
        offer = f"Verdicts were given on {' and '.join(waiting)} alone. They can be copied here."
        self.fill(
            form(rows),
            label(PROTECTION, wrap=True),
            label(f"To see one split, type split:{next(iter(project.splits))} into the query.", wrap=True),
            *([label(offer, wrap=True)] if waiting else []),
        )

    def _protect(self, split: str, protected: bool) -> None:
        self._controller.project.unprotect(split, not protected)
        self._controller.said.emit(f"{split} is {'' if protected else 'no longer '}protected")

    def confirm(self) -> None:
        controller = self._controller

        def brought_in(review: Review) -> None:
            controller.take_in()
            controller.said.emit(f"Brought in {counted(review.recorded, 'verdict')}")
            if review.notes:
                Message(
                    controller.widget, "Not everything came in", "\n\n".join(map(sentence, review.notes))
                ).open()

        self.accept()
        work = controller.project.bring_in_verdicts
        controller.wait("Bringing in verdicts", lambda progress: work(progress=progress), brought_in)
