"""What the pages share: the session, the thumbnails, and the one way to change the project."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QAbstractScrollArea, QPushButton, QSplitter, QWidget

import tagfix
from tagfix.review import Review
from tagfix.wording import counted
from tagfix_app.gui import wording
from tagfix_app.gui.learning.background_learning import Learning
from tagfix_app.gui.places.marks import Marks
from tagfix_app.gui.search.filters import Filters
from tagfix_app.gui.shell.commands import COMMANDS, key_of
from tagfix_app.gui.shell.preferences import Preferences
from tagfix_app.gui.shell.session import Session
from tagfix_app.gui.widgets.basics import button
from tagfix_app.gui.widgets.tasks import Task
from tagfix_app.gui.widgets.thumbnails import Thumbnails
from tagfix_app.gui.widgets.waiting_dialog import Waiting

if TYPE_CHECKING:
    from tagfix.editing import Tag
    from tagfix.review import Step


T = TypeVar("T")
Tags = dict[str, "Tag"]
COUNT_AFTER_MS = 150
MOST_AT_ONCE = 300
"""A larger step is recorded in the background."""


class Controller(QObject):
    changed = Signal()
    """Pairs stand differently. Lists keep their order, and repaint."""
    reset = Signal()
    """The filters, the iteration, the tags or the files are others now. Lists are made anew."""
    recounted = Signal()
    """The tags' counts have caught up with the verdicts."""
    turned_back = Signal(str, str)
    """Undo or redo has touched this image and tag."""
    moved = Signal()
    """A page's cursor is elsewhere, and other commands may apply."""
    image_chosen = Signal(str)
    asked = Signal(str)
    """A command, by its name."""
    menu_asked = Signal(object, QPoint)
    """The names of the commands for a context menu, and its place."""
    query_chosen = Signal(str)
    settling = Signal()
    """A command is about to be carried out, so what is being typed has to be saved."""
    said = Signal(str)
    announced = Signal(str)
    """News that the next verdict's word in the status bar should not wipe out."""
    warned = Signal(str)

    def __init__(
        self, session: Session, preferences: Preferences, parent: QWidget, show_page: Callable[[str], Any]
    ) -> None:
        """`show_page` turns to the page of that name, and returns it."""
        super().__init__(parent)
        self.session = session
        self.project = session.project
        self.preferences = preferences
        self.thumbnails = Thumbnails(self.project.root, self)
        self.marks = Marks(self.project, self.thumbnails)
        self.reset.connect(self.marks.renew)
        self.widget = parent
        self.show_page = show_page
        self.learning = Learning(self)
        self._counting = Task(self)
        self._count_soon = QTimer(self, singleShot=True, interval=COUNT_AFTER_MS)
        self._count_soon.timeout.connect(self._count)

    def button(self, command: str, text: str, role: str = "", show_key: bool = False) -> QPushButton:
        key = key_of(command)
        made = button(f"{text}  ({key})" if show_key else text, lambda: self.asked.emit(command), role)
        made.setToolTip(f"{COMMANDS[command].wording}  {key}".strip())
        if COMMANDS[command].at_cursor:  # A click leaves the focus in the list, where the keys work.
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return made

    def splitter(self, name: str, *parts: tuple[QWidget, int | None]) -> QSplitter:
        """Side by side, at the remembered widths or else these. The one with None takes the rest."""
        splitter = QSplitter(childrenCollapsible=False, handleWidth=10)
        for place, (part, width) in enumerate(parts):
            splitter.addWidget(part)
            splitter.setStretchFactor(place, width is None)
        splitter.setSizes([width or 1 for _, width in parts])
        splitter.restoreState(self.preferences.layout(name))
        splitter.splitterMoved.connect(lambda: self.preferences.keep_layout(name, splitter.saveState()))
        return splitter

    def offer_menu(self, view: QAbstractScrollArea, commands: Sequence[str]) -> None:
        """Give a list a context menu, with those of the commands that apply."""
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(
            lambda point: self.menu_asked.emit(commands, view.viewport().mapToGlobal(point))
        )

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except tagfix.TagfixError as error:
            self.warned.emit(str(error))

    def wait(self, title: str, work: Callable[[tagfix.Progress], T], done: Callable[[T], object]) -> None:
        """Do it in the background, behind a dialog that shows its progress."""
        Waiting(self.widget, title, work, done).open()

    def review(
        self, verdicts: Iterable[tagfix.Verdict], count: int = 1, then: Callable[[], object] = lambda: None
    ) -> None:
        """Record about `count` verdicts as one step."""

        def record(progress: tagfix.Progress) -> object:
            made = list(progress.track("Gathering the verdicts", verdicts, count))
            return made and self.project.review(made)

        self._change(record, count, then)

    def change(self, work: Callable[[], object], size: int = 1) -> None:
        """Make one step that changes about `size` images or pairs. The lists keep their order."""
        self._change(lambda _: work(), size, lambda: None)

    def learn_with_siglip(self) -> None:
        """Add the encoder that reads the names of tags to the chosen settings, and start a run."""
        chosen = self.session.chosen_settings
        views = chosen.get("image_views", self.project.settings.image_views)
        chosen["image_views"] = tuple(dict.fromkeys([*views, "siglip2"]))
        self.asked.emit("learn")

    def toggle_pins(self, tags: Sequence[str]) -> None:
        pinned = self.project.edit.pinned
        kept = [tag for tag in pinned if tag not in tags]
        self.change(lambda: self.project.edit.pin(kept if {*tags} <= {*pinned} else [*kept, *tags]))

    def edit_vocabulary(self, edit: Callable[[], object], then: Callable[[], object] = lambda: None) -> None:
        """Make one step that changes the tags themselves, or the rules."""

        def work(_: tagfix.Progress) -> Tags:
            edit()
            return self.session.read_tags()

        def show(tags: Tags) -> None:
            self._say_saved()
            self.take_in(tags=tags)
            then()

        self._carry_out("Changing the tags", work, show, self.session.is_large)

    def edited(self) -> None:
        """Show the edit of the vocabulary that was just made."""
        self._say_saved()
        self.take_in()

    def take_in(
        self, verdicts: Sequence[tagfix.Verdict] = (), keep_lists: bool = False, tags: Tags | None = None
    ) -> None:
        """Show what has changed. `tags` saves reading them again."""
        before = self.session.tags
        self.session.note_change(verdicts)
        self._counting.drop()
        self.session.tags = self.session.read_tags() if tags is None else tags
        if keep_lists and before.keys() <= self.session.tags.keys():
            self.changed.emit()
        else:
            self.reset.emit()

    def undo(self) -> None:
        history = self.project.history
        self._turn(history.steps(), history.undo, "Undone", "There is nothing to undo")

    def redo(self) -> None:
        history = self.project.history
        self._turn(history.undone_steps(), history.redo, "Redone", "There is nothing to redo")

    def show_results(self) -> None:
        if self.session.waiting_iteration:
            self._counting.drop()
            self.session.show_latest()
            self.said.emit(wording.early(self.session) or f"Showing iteration {self.session.iteration}")
            self.reset.emit()

    def set_filters(self, filters: Filters, again: bool = False) -> None:
        """`again` makes the lists anew even if the filters are the same."""
        if again or filters != self.session.filters:
            self.session.filters = filters
            self.session.listings += 1
            self.reset.emit()

    def holding_files(self, work: Callable[..., T], **arguments: Any) -> Callable[[tagfix.Progress], T]:
        """Work that reads or writes the tag files, which takes turns with other such work."""

        def held(progress: tagfix.Progress) -> T:
            while not self.session.files.acquire(timeout=0.1):
                progress.step("Waiting until the files are read")
            try:
                return work(progress=progress, **arguments)
            finally:
                self.session.files.release()

        return held

    def _say_saved(self) -> None:
        self.said.emit(f"Saved · {self.project.history.steps()[-1].label}")

    def _carry_out(
        self, title: str, work: Callable[[tagfix.Progress], T], done: Callable[[T], object], slow: bool
    ) -> None:
        if slow:
            self.wait(title, work, done)
        else:
            done(work(tagfix.Progress()))

    def _change(
        self, work: Callable[[tagfix.Progress], object], size: int, then: Callable[[], object]
    ) -> None:
        earlier = len(self.project.history.steps())

        def show(result: object) -> None:
            if len(steps := self.project.history.steps()) > earlier:
                self._say_saved()
                self._show_step(steps[-1], result)
            else:
                self.said.emit("Nothing was changed")
            for note in result.notes if isinstance(result, Review) else ():
                self.warned.emit(note)
            then()

        self._carry_out(f"Saving {counted(size, 'change')}", work, show, size > MOST_AT_ONCE)

    def _show_step(self, step: Step, result: object) -> None:
        """The step's verdicts include those that the rules have added."""
        verdicts = step.verdicts
        self.session.note_review(verdicts)
        if isinstance(result, Review):
            news = [f"“{name}” is a new tag" for name in result.new_tags[:2]]
            news += [f"{result.carried:,} more by the rules"] * bool(result.carried)
            self.said.emit(" · ".join(["Saved", step.label, *news]))
            if result.new_tags or (verdicts and verdicts[0].present == "retract"):
                self.take_in(verdicts, keep_lists=True)
                return
        # Counting a thousand tags again takes longer than a verdict may.
        self.session.note_change(verdicts)
        self.changed.emit()
        if not self._count_soon.isActive():
            self._count_soon.start()

    def _count(self) -> None:
        def show(tags: dict[str, Tag]) -> None:
            if tags.keys() == self.session.tags.keys():
                self.session.tags = tags
                self.recounted.emit()
            else:
                self.take_in(keep_lists=True)

        self._counting.start(lambda _: self.session.read_tags(), show)

    def _turn(self, steps: Sequence[Step], turn: Callable[[], object], done: str, nothing: str) -> None:
        if not steps:
            self.said.emit(nothing)
            return
        step = steps[-1]
        # An edit of the vocabulary holds no verdicts, or only retractions.
        first = step.verdicts[0] if step.verdicts else None
        only_verdicts = first is not None and first.present != "retract"

        def work(_: tagfix.Progress) -> Tags:
            turn()
            return self.session.read_tags()

        def show(tags: Tags) -> None:
            self.said.emit(f"{done} · {step.label}")
            self.take_in(step.verdicts, only_verdicts, tags)
            if first:
                self.turned_back.emit(first.image, first.tag)

        slow = len(step.verdicts) > MOST_AT_ONCE or (self.session.is_large and not only_verdicts)
        self._carry_out(step.label, work, show, slow)
