"""The main page: one tag's suggestions as a grid."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QTabBar

import tagfix
from tagfix_app.gui import wording
from tagfix_app.gui.review.bulk_dialog import AcceptAbove
from tagfix_app.gui.review.queue import LIKELY, UNDECIDED, Queue, count_likely
from tagfix_app.gui.shell.commands import ANSWERS, COMMANDS, Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.vocabulary.tag_commands import ON_TAGS, tag_commands
from tagfix_app.gui.widgets.basics import ShortLabel, column, frame, row, tooltip
from tagfix_app.gui.widgets.cards import SuggestionGrid
from tagfix_app.gui.widgets.page import Page, answer_handlers
from tagfix_app.gui.widgets.tag_list import ALL_TAGS, TagList
from tagfix_app.gui.widgets.tasks import Task

if TYPE_CHECKING:
    from tagfix.editing import Images


LISTS = {"missing": "Missing", "wrong": "Wrong", "tagged": "Tagged"}
RANKING_DELAY_MS = 30
"""The verdict is painted first."""
ACTIONS = {"missing": "add", "wrong": "remove"}
LEAST_OF_ALL_TAGS = 0.1
"""Sorting every tag's unlikely pairs would be felt in a large collection."""
BUTTONS = {
    "missing": {"accept": "Add", "reject": "Don’t add"},
    "wrong": {"accept": "Remove", "reject": "Keep"},
    "tagged": {"no": "Remove", "yes": "Keep"},
}


class ByTagPage(Page):
    reviews = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.tags = TagList(self.session)
        self.grid = SuggestionGrid(controller)
        self.preview = self.grid.preview
        self.title, self.figures, self.position = (
            ShortLabel(role="title"),
            ShortLabel(role="muted"),
            ShortLabel(),
        )
        self.lists = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.lists.setAccessibleName("List")
        for name, title in LISTS.items():
            self.lists.setTabToolTip(self.lists.addTab(title), f"{COMMANDS[name].wording}  {key_of(name)}")
        self._buttons = {
            (name, command): controller.button(command, text, show_key=True)
            for name, buttons in BUTTONS.items()
            for command, text in buttons.items()
        }
        for button in self._buttons.values():
            button.hide()  # Together they would widen the window.
        self._unsure = controller.button("unsure", "Unsure", show_key=True)
        self._so_far = controller.button("accept_so_far", "Accept up to here")
        self._bulk = controller.button("accept_above", "Accept above…")
        self.by_likeness = QCheckBox("Similar together")
        self.by_likeness.setToolTip("Order the cards by likeness, to answer for a kind of picture at once")
        self.by_likeness.clicked.connect(self._reorder)
        self._chose_tagged, self._folding = False, True
        self._counted = self.session.tags
        self._ranking = Task(self)
        self._rank_soon = QTimer(self, singleShot=True, interval=RANKING_DELAY_MS)
        self._rank_soon.timeout.connect(self._rank_again)
        self._lay_out()
        controller.recounted.connect(self._show_counts)
        controller.learning.task.busy_changed.connect(self._explain_emptiness)
        controller.offer_menu(self.tags.rows, ON_TAGS)
        controller.offer_menu(self.grid, (*ANSWERS, "accept_so_far", "unfold"))
        self.tags.chosen.connect(self._show_tag)
        self.tags.confirmed.connect(self.grid.setFocus)
        self.tags.rows.clicked.connect(self.grid.setFocus)
        self.grid.divider_text = f"Less likely: under {LIKELY:.0%}"
        self.lists.currentChanged.connect(lambda: self._fill())
        self.grid.moved.connect(self._moved)
        self.grid.activated.connect(
            lambda: controller.image_chosen.emit(self.grid.path_at(self.grid.current))
        )

    def _lay_out(self) -> None:
        heading = row(4, self.title, self.lists, 8, grow=self.title)
        figures = row(4, self.figures, self.position, self.by_likeness, self._bulk, 8, grow=self.figures)
        buttons = row(*self._buttons.values(), self._unsure, None, self._so_far, 8, spacing=4)
        main = frame(column(heading, figures, self.grid, buttons, spacing=6, grow=self.grid))
        self.setLayout(column(self.controller.splitter("by_tag", (self.tags, 180), (main, None))))
        self.home = self.grid

    @property
    def list_name(self) -> str:
        return list(LISTS)[self.lists.currentIndex()]

    def handlers(self) -> Handlers:
        handlers: dict[str, Callable[[], object]] = {
            **{name: partial(self.show_list, name) for name in LISTS},
            **tag_commands(
                self.controller, [tag] if (tag := self.tags.tag) else [], self.tags.choose, self._selected
            ),
            "next": partial(self.tags.step, 1),
            "previous": partial(self.tags.step, -1),
            "find_tag": self.tags.start_search,
            **self.grid.handlers(),
        }
        if self.grid.count:
            handlers |= answer_handlers(self._answer) | {"accept_so_far": self._accept_so_far}
            if self.list_name == "tagged":
                del handlers["accept"], handlers["reject"], handlers["accept_so_far"]
            else:
                handlers["unfold"] = self._toggle_folding
        if self.session.iteration:
            action = ACTIONS.get(self.list_name)
            handlers["accept_above"] = lambda: AcceptAbove(self.controller, self.tags.tag, action).open()
        return handlers

    def takes_key(self, command: str) -> bool:
        return self.grid.hasFocus() or (command in ON_TAGS and self.tags.rows.hasFocus())

    def pair(self) -> tagfix.Suggestion | None:
        return self.grid.queue[self.grid.current] if self.grid.count else None

    def rebuild(self) -> None:
        self.tags.sort()
        self._show_tag()

    def restate(self) -> None:
        self.grid.redraw()
        self._show_counts()
        if not self._rank_soon.isActive():
            self._rank_soon.start()

    def show_list(self, name: str) -> None:
        self.lists.setCurrentIndex(list(LISTS).index(name))

    def return_to(self, image: str, tag: str) -> None:
        if self.grid.queue.place_of(image, tag) is None and tag in self.session.tags:
            pair = self.session.suggestions(image=image, tag=tag)
            if not pair:
                return
            self.tags.choose(self.tags.tag and tag)
            self.show_list("missing" if pair[0].action == "add" else "wrong")
            self._fill()
        if (place := self.grid.queue.place_of(image, tag)) is not None:
            self.grid.go_to(place)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_counts()

    def _selected(self) -> Images | None:
        places = self.grid.selection.places()
        return (
            self.controller.project.images(among=map(self.grid.path_at, places)) if len(places) > 1 else None
        )

    def _show_counts(self) -> None:
        if self.isVisible() and self._counted is not self.session.tags:
            self._counted = self.session.tags
            self.tags.update_counts()
            self._describe()

    def _show_tag(self) -> None:
        """Stay on the same list, unless it has nothing likely and another has."""
        wanted, found = "tagged", None
        if self.session.iteration and not self._chose_tagged:
            names = sorted(ACTIONS, key=lambda name: name != self.list_name)
            lists = ((name, self._suggestions(name)) for name in names)
            wanted, found = next((each for each in lists if self._has_likely(each[1])), (names[0], None))
        with QSignalBlocker(self.lists):
            self.show_list(wanted)
        self._fill(found)

    def _suggestions(self, name: str) -> tagfix.Suggestions:
        return self.session.suggestions(**self._query(name))

    @property
    def _goes_on(self) -> bool:
        """Whether the lists go on below the usual floor. One that the reviewer has set is kept to."""
        return (self.session.filters.state, self.session.filters.min_probability) == ("open", LIKELY)

    def _has_likely(self, ranked: tagfix.Suggestions) -> bool:
        return bool(ranked) and (not self._goes_on or ranked[0].probability >= LIKELY)

    def _query(self, name: str) -> dict[str, Any]:
        tag = self.tags.tag
        floor = {"min_probability": 0 if tag else LEAST_OF_ALL_TAGS} if self._goes_on else {}
        order = "similar" if self.by_likeness.isChecked() else "likely"
        copies = "fold" if self._folding else "gather"
        return {"tag": tag, "action": ACTIONS[name], "order": order, "copies": copies, **floor}

    def _reorder(self, by_likeness: bool) -> None:
        """The order is worked out once for all the images, which takes seconds in a large collection."""

        def show(_: object = None) -> None:
            self.by_likeness.setChecked(by_likeness)
            self._fill()
            self.grid.setFocus()

        if by_likeness:
            self.by_likeness.setChecked(False)
            project = self.controller.project
            self.controller.wait("Ordering by likeness", lambda _: project.images(order="similar"), show)
        else:
            show()

    def _rank_again(self) -> None:
        """The cards not yet shown follow the verdicts at once."""

        def show(ranked: tagfix.Suggestions) -> None:
            self.grid.go_on_with(ranked)
            self._moved()
            if self.grid.count and self.grid.queue[self.grid.current].state not in UNDECIDED:
                self._tell_end()

        if self.list_name in ACTIONS and self.session.iteration and self.session.filters.state == "open":
            query = self._query(self.list_name)
            self._ranking.start(lambda _: self.session.suggestions(live=True, **query), show)

    def _fill(self, found: tagfix.Suggestions | None = None) -> None:
        """`found` saves asking for the list's suggestions again."""
        tag, name = self.tags.tag, self.list_name
        self._rank_soon.stop()
        self._ranking.drop()
        self._chose_tagged = name == "tagged" and bool(self.session.iteration)
        self._explain_emptiness()
        for (owner, _), button in self._buttons.items():
            button.setVisible(owner == name)
        self._so_far.setVisible(name != "tagged")
        if name != "tagged":
            suggestions = found or self._suggestions(name)
            queue = Queue.of(self.session, suggestions)
            queue.folded = self._folding
            queue.divider = count_likely(suggestions) if self._goes_on else None
            self.grid.show_queue(queue, suggestions.views, tag is None)
        else:
            tagged = Queue.tagged_by_likeness if self.by_likeness.isChecked() else Queue.tagged
            queue = Queue.of(self.session) if tag is None else tagged(self.session, tag)
            self.grid.show_queue(queue, self.session.views, name_tags=False, tagged=True)
        self._describe()

    def _explain_emptiness(self) -> None:
        self.grid.empty_text = self._why_empty()
        self.grid.redraw()

    def _why_empty(self) -> str:
        tag = self.session.tags.get(self.tags.tag or "")
        if not self.session.tags:
            return "There are no tags yet. Add some in Browse, or use Tags › Add a list of names."
        if self.controller.learning.running and not (tag and tag.count and self.list_name == "tagged"):
            return "Learning… The suggestions will appear here."
        if self.list_name == "tagged":
            return "No image within the filters has this tag." if tag else "Choose a tag to see its images."
        return wording.why_no_suggestions(self.session, tag, self.list_name)

    def _describe(self) -> None:
        tag = self.session.tags.get(self.tags.tag or "")
        tags = [tag] if tag else self.session.tags.values()
        self.title.setText(tag.name if tag else ALL_TAGS)
        self.figures.setText(wording.tag_in_full(tag) if tag else "The likeliest errors come first")
        self.figures.setToolTip(tooltip(f"{self.figures.text()}\n{wording.ABOUT_AUC}") if tag else "")
        counts = [sum(t.additions for t in tags), sum(t.removals for t in tags), tag.count if tag else 0]
        for place, (title, count) in enumerate(zip(LISTS.values(), counts, strict=True)):
            shown = count and self.session.filters.are_usual
            self.lists.setTabText(place, f"{title}  {count:,}" if shown else title)

    def _moved(self) -> None:
        grid, pair = self.grid, self.pair()
        selected = f" · {len(grid.selection):,} selected" if len(grid.selection) > 1 else ""
        count = grid.divider if grid.divider and grid.current < grid.divider else grid.count
        self.position.setText(f"{grid.current + 1:,} of {count:,}{selected}" if pair else "")
        for button in (*self._buttons.values(), self._unsure, self._so_far):
            button.setEnabled(pair is not None)
        self._bulk.setEnabled(bool(self.session.iteration))
        self.controller.moved.emit()

    def _answer(self, answer: str) -> None:
        self._review(self.grid.selection.places(), answer)

    def _accept_so_far(self) -> None:
        self._review(range(self.grid.current + 1), "accept", only_open=True)

    def _review(self, places: Sequence[int], answer: str, only_open: bool = False) -> None:
        def move_on() -> None:
            following = None if answer == "retract" else self.grid.queue.next_open(places[-1])
            self.grid.go_to(places[-1] if following is None else following)
            self.grid.setFocus()
            if following is not None and len(places) > 1:
                self.grid.bring_cursor_to_top()
            elif answer != "retract" and following is None:
                self._tell_end()
            if following is not None and places[-1] < (self.grid.divider or 0) <= following:
                self.position.setText(f"The rest are less likely · {self._what_next()}")

        if places:
            self.controller.review(self.grid.queue.verdicts(places, answer, only_open), len(places), move_on)

    def _toggle_folding(self) -> None:
        pair, self._folding = self.grid.queue[self.grid.current], not self._folding
        self._fill()
        for path in (pair.image, *self.controller.project.copies_of(pair.image)):
            if (place := self.grid.queue.place_of(path, pair.tag)) is not None:
                self.grid.go_to(place)
                break
        self.controller.said.emit(
            f"Duplicates are {'folded into one card' if self._folding else 'shown one by one'}"
        )

    def _tell_end(self) -> None:
        if self.grid.queue.next_open(self.grid.current) is None:
            self.position.setText(f"End of the list · {self._what_next()}")

    def _what_next(self) -> str:
        for name in ACTIONS:
            if name != self.list_name and self._has_likely(self._suggestions(name)):
                return f"{key_of(name)} for the probably {name}"
        return f"{key_of('next')} for the next tag"
