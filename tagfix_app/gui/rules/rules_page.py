"""The rules between tags, the proposed ones, and the images that break each."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QPushButton, QTabBar

import tagfix
from tagfix.wording import counted
from tagfix_app.gui import theme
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


TABS = ("Rules", "Proposed")
EMPTY = ("There are no rules yet. Type one above, or see Proposed.", "The tags suggest no further rule.")
LONGEST_NAME = 18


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
        self.lists: tuple[list[tagfix.Rule], list[tagfix.Rule]] = [], []
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("List")
        self.rows, self.grid = TextRows("Rules", self._line_at), CounterExamples(controller)
        self.tag, self.other = TagField("Tag"), TagField("Other tag")
        self.relation = choice("Relation", [(name, name) for name in ("implies", "excludes")])
        self.title, self.task = ShortLabel(role="heading"), Task(self)
        self._on_rules = {
            "accept": self._button(f"Accept  ({key_of('accept')})", partial(self._decide, "add")),
            "reject": self._button(f"Dismiss  ({key_of('reject')})", partial(self._decide, "dismiss")),
            "no": self._button("Remove  (Del)", partial(self._decide, "remove")),
        }
        self._on_images = {
            name: self._button("", partial(self._answer, name)) for name in ("accept", "reject")
        }
        self.mend = self._button("Add to all", self._mend)
        self._lay_out()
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
        self.setLayout(column(self.controller.splitter("rules", (frame(rules), 450), (frame(images), None))))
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
        keys = {name: partial(self._press, name) for name in self._on_rules} if self.rule else {}
        return {**keys, **self.grid.handlers()}

    def takes_key(self, command: str) -> bool:
        return self.rows.hasFocus() or self.grid.hasFocus()

    def rebuild(self) -> None:
        for field in (self.tag, self.other):
            field.offer(self.session.commonest_tags())
        place, rules = next(iter(self.rows.selection.places()), 0), self.controller.project.rules
        self.rows.empty_text = "Counting…"
        self.rows.set_count(0)
        self.task.start(lambda _: (rules.all(), rules.propose()), partial(self._show_lists, place))

    def restate(self) -> None:
        """The images keep their places while they are answered, and only the figures change."""
        self.grid.restate()
        if self.task.busy and not self.rows.count:
            self.rebuild()
            return
        rules, lists = self.controller.project.rules, self.lists
        self.task.start(lambda _: (rules.counted(lists[0]), rules.counted(lists[1])), self._show_figures)

    def _show_figures(self, lists: tuple[list[tagfix.Rule], list[tagfix.Rule]]) -> None:
        self.lists = lists
        self.rows.redraw()

    def _show_lists(self, place: int, lists: tuple[list[tagfix.Rule], list[tagfix.Rule]]) -> None:
        first_time, self.lists = not any(self.lists), lists
        for tab, (name, rules) in enumerate(zip(TABS, lists, strict=True)):
            self.tabs.setTabText(tab, f"{name}  {len(rules):,}")
        if first_time and not lists[0]:
            self.tabs.setCurrentIndex(1)
        self._show_list(place)

    def _show_list(self, place: int) -> None:
        self.rows.empty_text = EMPTY[self.tabs.currentIndex()]
        self.rows.set_count(len(self.listed), place)

    def _line_at(self, place: int) -> Line:
        rule = self.listed[place]
        figure = f"{rule.support:,} keep it, {rule.counter_examples:,} break it"
        return Line(str(rule), "in the files" * (rule.source == "files"), figure)

    def _show_rule(self) -> None:
        rule, project = self.rule, self.controller.project
        broken = project.rules.broken([rule], where=self.session.filters.where) if rule else ()
        self.grid.empty_text = "No image breaks this rule." if rule else ""
        self.grid.show_images(project.images(among=(each.image for each in broken)))
        for name, control in self._on_rules.items():
            control.setVisible((name == "no") == (self.tabs.currentIndex() == 0))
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

    def _decide(self, action: str) -> None:
        rules = [self.listed[place] for place in self.rows.selection.places()]
        self.controller.edit_vocabulary(partial(getattr(self.controller.project.rules, action), rules))

    def _add_typed(self) -> None:
        if self.tag.tag() and self.other.tag():
            rule = tagfix.Rule(self.tag.tag(), self.relation.currentData(), self.other.tag())
            self.controller.edit_vocabulary(partial(self.controller.project.rules.add, [rule]), self._added)

    def _added(self) -> None:
        self.tabs.setCurrentIndex(0)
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
