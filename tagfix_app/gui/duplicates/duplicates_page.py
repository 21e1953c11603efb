"""Copies of one picture, leaks between splits, and the images that may not belong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QStackedLayout, QTabBar

import tagfix
from tagfix.wording import counted
from tagfix_app.gui.duplicates.grids import Card, Cards
from tagfix_app.gui.duplicates.group_view import Groups
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, column, frame, label, row
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.task_progress import TaskProgress
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.wording import sentence

if TYPE_CHECKING:
    from tagfix.duplicates import DuplicateGroup, ExclusionCandidate, Leaks


DUPLICATES, LEAKS, CANDIDATES = range(3)
TITLES = ("Duplicates", "Leaks", "May not belong", "Excluded")
ABOUT_EXCLUDING = (
    "An excluded image is left out of the learning, and of exports to a new place. Its file stays."
)


class DuplicatesPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setAccessibleName("List")
        for title in TITLES:
            self.tabs.addTab(title)
        self.summary = label(wrap=True)
        self.groups = Groups(controller)
        self.images = Cards("Images", controller.thumbnails, card_width=170, lines=2)
        self.act = button("", self._act)
        self.end_leaks = button("Exclude the leaking copies", lambda: self._exclude(self._leaking))
        self._leaking: Sequence[str] = ()
        self.task = Task(self)
        self.task.failed.connect(lambda error: self.summary.setText(sentence(describe(error))))
        self.task.noted.connect(controller.warned)
        self.task.cancelled.connect(
            lambda: self.summary.setText("Stopped. Choose another list to look again.")
        )
        self._stack = QStackedLayout()
        self._stack.addWidget(self.groups)
        self._stack.addWidget(frame(column(self.images, row(self.act, None), grow=self.images)))
        top = row(self.tabs, None, TaskProgress(self.task, one_line=True))
        about = row(4, self.summary, self.end_leaks, grow=self.summary)
        self.setLayout(column(top, about, self._stack, grow=self._stack))
        self.home = self.groups.list
        self.groups.show_groups((), "Looking…")
        self.tabs.currentChanged.connect(self._turn)
        self.images.activated.connect(
            lambda: controller.image_chosen.emit(self.images.path_at(self.images.current))
        )

    def handlers(self) -> Handlers:
        return self.groups.handlers() if self.tabs.currentIndex() <= LEAKS else {}

    def list_has_focus(self) -> bool:
        return self.groups.isAncestorOf(QApplication.focusWidget() or self)

    def rebuild(self) -> None:
        project, chosen = self.controller.project, self.tabs.currentIndex()
        self.tabs.setTabVisible(LEAKS, len(project.splits) > 1)
        self.end_leaks.setVisible(chosen == LEAKS)
        self.act.setText("Exclude the selected images" if chosen == CANDIDATES else "Take the selected back")
        if chosen == DUPLICATES:
            self.task.start(self._find_duplicates, self._show_duplicates)
        elif chosen == LEAKS:
            self.task.start(lambda progress: project.leaks(progress=progress), self._show_leaks)
        elif chosen == CANDIDATES:
            self.task.start(
                lambda progress: project.exclusion_candidates(progress=progress), self._show_candidates
            )
        else:
            self.task.drop()
            self._show_images([Card(path, [path]) for path in project.excluded()], "No image is excluded.")

    def _turn(self, chosen: int) -> None:
        self.summary.setText("")
        self.groups.show_groups((), "Looking…")
        self.images.set_count(0)
        self.images.empty_text = "Looking…"
        self._stack.setCurrentIndex(chosen > LEAKS)
        self.home = self.images if chosen > LEAKS else self.groups.list
        self.rebuild()

    def _find_duplicates(self, progress: tagfix.Progress) -> list[DuplicateGroup]:
        """Those whose tags differ come first."""
        groups = self.controller.project.duplicates(progress=progress)
        return sorted(groups, key=lambda group: not group.differing_tags)

    def _show_duplicates(self, groups: Sequence[DuplicateGroup]) -> None:
        self.summary.setText(
            f"{counted(len(groups), 'picture')} with copies: identical, resized, cropped or turned."
        )
        self.groups.show_groups(groups, "No duplicates were found, or all are settled.")

    def _show_leaks(self, leaks: Leaks) -> None:
        self._leaking = leaks.images
        self.end_leaks.setEnabled(bool(leaks.images))
        advice = " Test and validation keep their copies." * bool(leaks.images)
        advice += " A file that two splits list leaks until an export leaves out the duplicates." * bool(
            leaks.listed_twice
        )
        self.summary.setText(f"{leaks}{advice}")
        self.groups.show_groups(leaks.groups, "")

    def _show_candidates(self, candidates: Sequence[ExclusionCandidate]) -> None:
        cards = [Card(each.image, [each.image, each.detail], each.reason.capitalize()) for each in candidates]
        self._show_images(cards, "No image is unreadable, tiny, blank or unlike all the others.")

    def _show_images(self, cards: Sequence[Card], empty_text: str) -> None:
        self.summary.setText(f"{counted(len(cards), 'image')}. {ABOUT_EXCLUDING}")
        self.images.empty_text = empty_text
        self.images.show_cards(len(cards), cards.__getitem__, self.images.current)
        self.act.setEnabled(bool(cards))

    def _act(self) -> None:
        if self.tabs.currentIndex() == CANDIDATES:
            self._exclude(self.images.chosen())
        elif self.controller.project.include(self.images.chosen()):
            self.controller.edited()

    def _exclude(self, paths: Sequence[str]) -> None:
        if self.controller.project.exclude(paths):
            self.controller.edited()
