"""Teaches a tag from its name or some examples, one screen of images at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

import tagfix
from tagfix.wording import counted
from tagfix_app.gui import wording
from tagfix_app.gui.review.bulk_dialog import AcceptAbove
from tagfix_app.gui.review.queue import UNDECIDED, Queue
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, button, column, label, row
from tagfix_app.gui.widgets.cards import SuggestionGrid
from tagfix_app.gui.widgets.fields import TagField
from tagfix_app.gui.widgets.page import Page, answer_handlers
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.widgets.typed_tags import split_tags

if TYPE_CHECKING:
    from tagfix.editing import Images


SCREEN = 10
CARD_WIDTH = 205
USUAL_PERCENT = 50
ONCE = Qt.ConnectionType.SingleShotConnection
BY_NAME_ALONE = "By the name alone, so the chances are rough"
WELCOME = (
    "Name a tag, and its likeliest images appear here.\n"
    "To start from examples, select them in Browse and choose Tags › Teach a new tag from these images."
)


class NewTagPage(Page):
    queries = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.tag = ""
        self._examples: Images | tuple[()] = ()
        self.name, self.description = TagField("Name"), QLineEdit()
        self.name.setPlaceholderText("Name, such as snow")
        self.description.setAccessibleName("Description")
        self.description.setPlaceholderText("What its images show, if the name does not say it")
        self.start = button("Find its images", self._start, "primary")
        self.grid, self.tally = SuggestionGrid(controller), ShortLabel()
        self.grid.card_width = CARD_WIDTH
        self.question = label(role="title", wrap=True)
        self.use_siglip = button(
            wording.use_siglip(controller.project.settings), controller.learn_with_siglip
        )
        self._buttons = [
            controller.button(name, text, show_key=True)
            for name, text in {"yes": "Yes", "no": "No", "reject_rest": "The rest are wrong"}.items()
        ]
        self._rest = controller.button("accept_above", "Accept the rest…")
        self._task = Task(self)
        self._task.failed.connect(lambda error: controller.warned.emit(describe(error)))
        naming = row(self.name, self.description, self.start, controller.button("add_names", "A list…"))
        heading = row(self.question, self.use_siglip, grow=self.question)
        foot = row(*self._buttons, self.tally, self._rest, grow=self.tally)
        self.setLayout(column(naming, heading, self.grid, foot, grow=self.grid))
        self.home = self.name
        for field in (self.name, self.description):
            field.returnPressed.connect(self._start)
        self.grid.moved.connect(controller.moved)
        self._show_screen((), 0, WELCOME)

    def teach(self, tag: str) -> None:
        self.name.setText(tag)
        self.description.clear()
        self._start()

    def start_from(self, examples: Images) -> None:
        self.tag, self._examples = "", examples
        self.name.clear()
        self._show_screen((), 0, f"Name the tag that the {counted(len(examples), 'selected image')} show.")
        self.name.setFocus()

    def handlers(self) -> Handlers:
        handlers: dict[str, Callable[[], object]] = {**self.grid.handlers()}
        if self.grid.count:
            handlers |= answer_handlers(lambda answer: self._answer(answer, self.grid.selection.places()))
            handlers["reject_rest"] = lambda: self._answer("no", range(self.grid.count), only_open=True)
            handlers["accept_above"] = self._accept_the_rest
        return handlers

    def takes_key(self, command: str) -> bool:
        return self.grid.hasFocus()

    def rebuild(self) -> None:
        self.name.offer(self.session.commonest_tags())
        if self.tag and self.tag not in self.session.tags:
            self.tag = ""
            self._show_screen((), 0, WELCOME)
        elif self.tag and (not self._open_places() or self._listed_at != self.session.listings):
            self._next_screen()
        self.restate()

    def restate(self) -> None:
        self.grid.redraw()
        self.use_siglip.setVisible(bool(self.tag) and not self.session.reads_names)

    def _start(self) -> None:
        def add() -> None:
            names, self.tag = split_tags(self.name.text()), ""
            if len(names) != 1:
                raise tagfix.TagfixError("type one name here; “A list…” takes several")
            (tag,) = self.controller.project.vocabulary.add(names, self.description.text(), self._examples)
            self.controller.edited()
            self.tag, self._examples = tag, ()
            self._next_screen()

        self.controller.attempt(add)

    def _next_screen(self) -> None:
        def rank(_: tagfix.Progress) -> tuple[tagfix.Suggestions, int]:
            project, where = self.controller.project, self.session.filters.where
            ask = partial(project.suggestions, tag=tag, action="add", where=where, live=True)
            return ask(order="informative", copies="fold", limit=SCREEN), len(ask())

        def show(found: tuple[tagfix.Suggestions, int]) -> None:
            self._show_screen(*found, self._why_empty())
            # The keys that follow are answers, unless another name is being typed.
            naming = any(each.hasFocus() for each in (self.name, self.description, self.start))
            if naming and self.name.tag() == tag:
                self.grid.setFocus()

        tag = self.tag
        self._show_screen((), 0, "Looking…")
        self._task.start(rank, show)

    def _why_empty(self) -> str:
        if not self.session.iteration:
            return f"tagfix has to look at the images first. {key_of('learn')} starts that."
        if self.session.reads_names or self.session.tags[self.tag].count:
            return "No further image seems to show it."
        return "A name alone needs SigLIP. Or give the tag to a few images in Browse, and come back."

    def _show_screen(self, pairs: Sequence[tagfix.Suggestion], likely: int, empty_text: str) -> None:
        self._listed_at, self.grid.empty_text = self.session.listings, empty_text
        queue = Queue.of(self.session, pairs)
        queue.folded = True
        queue.seen.update(range(len(queue)))
        self.grid.show_queue(queue, (), name_tags=False)
        self.question.setText(f"Which of these show “{self.tag}”?" if pairs else "")
        have = len(self.controller.project.images(tag=self.tag)) if pairs else 0
        tally = f"On {counted(have, 'image')} · probably on {likely:,} more" if have else BY_NAME_ALONE
        self.tally.setText(tally if pairs else "")
        for each in (*self._buttons, self._rest):
            each.setEnabled(bool(pairs))
        self.home = self.grid if self.tag else self.name
        self.restate()

    def _open_places(self) -> list[int]:
        return [place for place in range(self.grid.count) if self.grid.queue[place].state in UNDECIDED]

    def _answer(self, answer: str, places: Sequence[int], only_open: bool = False) -> None:
        def move_on() -> None:
            if not (left := self._open_places()):
                self._next_screen()
            elif answer != "retract":
                self.grid.go_to(next((place for place in left if place > places[-1]), left[0]))

        self.controller.review(self.grid.queue.verdicts(places, answer, only_open), len(places), move_on)

    def _accept_the_rest(self) -> None:
        """From a stored iteration, so that each acceptance keeps the chance that it had."""

        def offer() -> None:
            self.controller.show_results()
            if self.isVisible() and tag in self.session.tags:
                dialog = AcceptAbove(self.controller, tag, "add")
                dialog.percent.setValue(USUAL_PERCENT)
                dialog.accepted.connect(lambda: self.controller.changed.connect(self._next_screen, ONCE))
                dialog.open()

        tag = self.tag
        self.controller.said.emit(f"Learning “{tag}”…")
        self.controller.learning.catch_up(tag, offer)
