"""The rules between tags, the proposed ones, and the images that break each."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QPushButton, QStackedLayout, QTabBar

import tagfix
from tagfix.wording import counted
from tagfix_app.gui import theme
from tagfix_app.gui.rules.exclusion_check import ExclusionCheck
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, button, choice, column, frame, no_mnemonic, row
from tagfix_app.gui.widgets.fields import TagField
from tagfix_app.gui.widgets.image_grid import ImageGrid
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.painting import badge
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.widgets.text_rows import Line, TextRows

if TYPE_CHECKING:
    from tagfix.editing import Images


TABS = ("Rules", "Proposed", "To check")
IN_FORCE, PROPOSED, TO_CHECK = range(len(TABS))
EMPTY = (
    "There are no rules yet. Type one above, or see Proposed.",
    "The tags suggest no further rule.",
    "No two tags are suspected of excluding each other.",
)
UNCHECKED = (
    "These two tags hardly ever meet, but a tagger who wrote one may just have left out the other. "
    "Check asks about the images that most likely have both."
)
LONGEST_NAME = 18
Lists = list[list[tagfix.Rule]]


class CounterExamples(ImageGrid):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Images that break the rule")
        self._at_first = self.images

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        super().paint_caption(painter, box, picture, place)
        if self.is_faded(place):
            badge(painter, picture, "✓ Changed", theme.colors().add)

    def show_images(self, images: Images, current: int = 0, scrolled: int = 0) -> None:
        self._at_first = images
        super().show_images(images, current, scrolled)

    def is_faded(self, place: int) -> bool:
        return self.image_at(place).tags != self._at_first[place].tags


class RulesPage(Page):
    queries = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.lists: Lists = [[] for _ in TABS]
        self.check = ExclusionCheck(controller)
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("List")
        self.rows, self.grid = TextRows("Rules", self._line_at), CounterExamples(controller)
        self.tag, self.other = TagField("Tag"), TagField("Other tag")
        self.relation = choice("Relation", [(name, name) for name in ("implies", "excludes")])
        self.title, self.task = ShortLabel(role="heading"), Task(self)
        self._on_rules = {
            "accept": self._button("", self._accept),
            "reject": self._button(f"Dismiss  ({key_of('reject')})", partial(self._decide, "dismiss")),
            "no": self._button("Remove  (Del)", partial(self._decide, "remove")),
        }
        self._on_images = {
            name: self._button("", partial(self._answer, name)) for name in ("accept", "reject")
        }
        self.mend = self._button("Add to all", self._mend)
        self._lay_out()
        self.check.left.connect(self._leave_check)
        self._show_rule()
        self.task.failed.connect(lambda error: controller.warned.emit(describe(error)))
        self.tabs.currentChanged.connect(lambda: self._show_list(0))
        self.other.returnPressed.connect(lambda: controller.attempt(self._add_typed))
        self.tag.returnPressed.connect(self.other.setFocus)
        self.rows.moved.connect(self._show_rule)
        self.rows.activated.connect(self.grid.setFocus)
        self.grid.moved.connect(controller.moved)
        self.grid.activated.connect(
            lambda: controller.image_chosen.emit(self.grid.path_at(self.grid.current))
        )

    def _lay_out(self) -> None:
        for name in TABS:
            self.tabs.addTab(name)
        self.tag.setPlaceholderText("dog")
        self.other.setPlaceholderText("animals")
        new_rule = row(self.tag, self.relation, self.other, self._button("Add", self._add_typed), spacing=4)
        rules = column(new_rule, self.tabs, self.rows, row(*self._on_rules.values(), None), grow=self.rows)
        answers = row(*self._on_images.values(), None, self.mend)
        images = column(self.title, self.grid, answers, grow=self.grid)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.controller.splitter("rules", (frame(rules), 450), (frame(images), None)))
        self._stack.addWidget(self.check)
        self.home = self.rows

    def _button(self, wording: str, action: Callable[[], object]) -> QPushButton:
        made = button(wording, lambda: self.controller.attempt(action))
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return made

    @property
    def listed(self) -> list[tagfix.Rule]:
        return self.lists[self.tabs.currentIndex()]

    @property
    def rule(self) -> tagfix.Rule | None:
        return self.listed[self.rows.current] if self.rows.count else None

    def handlers(self) -> Handlers:
        """The same keys answer on the rules or on the images, whichever has the focus."""
        if self.check.rule:
            return self.check.handlers()
        keys = {name: partial(self._press, name) for name in self._on_rules} if self.rule else {}
        return {**keys, **self.grid.handlers()}

    def takes_key(self, command: str) -> bool:
        return self.home.hasFocus() or self.grid.hasFocus()

    def return_to(self, image: str, tag: str) -> None:
        if self.check.rule:
            self.check.return_to(image, tag)

    def rebuild(self, checked: tagfix.Rule | None = None) -> None:
        if self.check.rule:
            self.check.follow()
            return
        for field in (self.tag, self.other):
            field.offer(self.session.commonest_tags())
        place, rules = next(iter(self.rows.selection.places()), 0), self.controller.project.rules
        self.rows.empty_text = "Counting…"
        self.rows.set_count(0)
        show = partial(self._show_lists, place, checked)
        self.task.start(lambda _: [rules.all(), rules.propose(), rules.unchecked()], show)

    def restate(self) -> None:
        """The images keep their places while they are answered, and only the figures change."""
        self.grid.restate()
        if self.check.rule or (self.task.busy and not self.rows.count):
            self.rebuild()
            return
        rules, lists = self.controller.project.rules, self.lists
        self.task.start(lambda _: [rules.counted(each) for each in lists], self._show_figures)

    def _show_figures(self, lists: Lists) -> None:
        self.lists = lists
        self.rows.redraw()

    def _show_lists(self, place: int, checked: tagfix.Rule | None, lists: Lists) -> None:
        first_time, self.lists = not any(self.lists), lists
        for tab, (name, rules) in enumerate(zip(TABS, lists, strict=True)):
            self.tabs.setTabText(tab, f"{name}  {len(rules):,}")
        if first_time and any(lists):
            self.tabs.setCurrentIndex(next(tab for tab, rules in enumerate(lists) if rules))
        if checked and _place_of(checked, lists[TO_CHECK]) is None:
            if (proposed := _place_of(checked, lists[PROPOSED])) is None:
                self.controller.announced.emit(f"“{checked}” is not proposed: the tags meet after all")
            else:
                self.controller.announced.emit(f"No image had both tags, so “{checked}” is proposed")
                self.tabs.setCurrentIndex(PROPOSED)
                place = proposed
        self._show_list(place)

    def _show_list(self, place: int) -> None:
        self.rows.empty_text = EMPTY[self.tabs.currentIndex()]
        self.rows.set_count(len(self.listed), place)

    def _line_at(self, place: int) -> Line:
        rule = self.listed[place]
        figure = f"{rule.support:,} keep it, {rule.counter_examples:,} break it"
        if rule.source == "unchecked":
            return Line(f"{rule}?")
        return Line(str(rule), "in the files" * (rule.source == "files"), figure)

    def _show_rule(self) -> None:
        rule, project = self.rule, self.controller.project
        broken = project.rules.broken([rule], where=self.session.filters.where) if rule else ()
        unchecked = self.tabs.currentIndex() == TO_CHECK
        self.grid.empty_text = (UNCHECKED if unchecked else "No image breaks this rule.") if rule else ""
        self._on_rules["accept"].setText(f"{'Check' if unchecked else 'Accept'}  ({key_of('accept')})")
        self.grid.show_images(project.images(among=(each.image for each in broken)))
        for name, control in self._on_rules.items():
            control.setVisible((name == "no") == (self.tabs.currentIndex() == IN_FORCE))
            control.setEnabled(rule is not None)
        for control in self._on_images.values():
            control.setVisible(bool(broken))
        self.mend.setVisible(
            bool(rule and broken and rule.relation == "implies" and rule.source != "proposal")
        )
        self.title.setText("")
        if rule:
            implies = rule.relation == "implies"
            both = f"{rule.tag} {'and without' if implies else 'and'} {rule.other}"
            self.title.setText(f"{counted(len(broken), 'image')} with {both}")
            wordings = {
                "accept": ("Add" if implies else "Remove", rule.other),
                "reject": ("Remove", rule.tag),
            }
            for name, (verb, tag) in wordings.items():
                self._on_images[name].setText(no_mnemonic(f"{verb} {tag[:LONGEST_NAME]}  ({key_of(name)})"))

    def _press(self, command: str) -> None:
        control = (self._on_images if self.grid.hasFocus() else self._on_rules).get(command)
        if control and control.isVisible():
            control.click()

    def _accept(self) -> None:
        if not (self.rule and self.rule.source == "unchecked"):
            self._decide("add")
            return
        self._stack.setCurrentWidget(self.check)
        self.home = self.check.viewer
        self.home.setFocus()
        self.check.start(self.rule)
        self.controller.moved.emit()

    def _leave_check(self) -> None:
        checked, self.check.rule, self.home = self.check.rule, None, self.rows
        if checked:
            self._stack.setCurrentIndex(0)
            self.home.setFocus()
            self.rebuild(checked)

    def _decide(self, action: str) -> None:
        rules = [self.listed[place] for place in self.rows.selection.places()]
        self.controller.edit_vocabulary(partial(getattr(self.controller.project.rules, action), rules))

    def _add_typed(self) -> None:
        if self.tag.tag() and self.other.tag():
            rule = tagfix.Rule(self.tag.tag(), self.relation.currentData(), self.other.tag())
            self.controller.edit_vocabulary(partial(self.controller.project.rules.add, [rule]), self._added)

    def _added(self) -> None:
        self.tabs.setCurrentIndex(IN_FORCE)
        self.tag.clear()
        self.other.finish()
        self.tag.setFocus()

    def _answer(self, answer: str) -> None:
        grid, rule, places = self.grid, self.rule, self.grid.selection.places()
        if not (rule and places):
            return
        tag = rule.other if answer == "accept" else rule.tag
        present = "yes" if (answer, rule.relation) == ("accept", "implies") else "no"
        sources = ("seen" if place in grid.seen else "bulk" for place in places)
        paths = [grid.images.paths()[place] for place in places]
        verdicts = [
            tagfix.Verdict(path, tag, present, source) for path, source in zip(paths, sources, strict=True)
        ]
        self.controller.review(verdicts, len(verdicts), partial(grid.go_to, places[-1] + 1))
        grid.setFocus()

    def _mend(self) -> None:
        if self.rule:
            mend = partial(self.controller.project.rules.mend, [self.rule], where=self.session.filters.where)
            self.controller.change(mend, self.grid.count)


def _place_of(exclusion: tagfix.Rule, rules: list[tagfix.Rule]) -> int | None:
    """An exclusion is the same rule either way round."""
    ways = exclusion, tagfix.Rule(exclusion.other, exclusion.relation, exclusion.tag)
    return next((place for place, rule in enumerate(rules) if rule in ways), None)
