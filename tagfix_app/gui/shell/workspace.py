"""An open collection: its pages, and the commands that belong to none of them."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QSizePolicy, QStackedWidget, QWidget

from tagfix_app.gui import wording
from tagfix_app.gui.explain.why_panel import WhyPanel
from tagfix_app.gui.review.bulk_dialog import AcceptAbove
from tagfix_app.gui.review.by_image_page import ByImagePage
from tagfix_app.gui.review.by_tag_page import ByTagPage
from tagfix_app.gui.search.filter_bar import FilterBar
from tagfix_app.gui.shell.commands import COMMANDS, PAGE_NAMES, Command, Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.shell.file_commands import file_commands
from tagfix_app.gui.shell.navigation import Navigation
from tagfix_app.gui.shell.preferences import Preferences
from tagfix_app.gui.shell.session import Session
from tagfix_app.gui.vocabulary.divide_dialog import start_split
from tagfix_app.gui.widgets.basics import column, label, row
from tagfix_app.gui.widgets.notice import Notice
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.task_progress import TaskProgress
from tagfix_app.gui.widgets.tasks import Task

P = TypeVar("P", bound=Page)


class Workspace(QWidget):
    changed = Signal()
    """Other commands may apply now, or the figures in the status bar differ."""

    def __init__(self, session: Session, preferences: Preferences) -> None:
        super().__init__()
        self.controller = controller = Controller(session, preferences, self, self.show_page)
        self.learning = controller.learning
        self.bar = Navigation(controller, self.learning.task)
        self.progress = TaskProgress(self.learning.task, one_line=True)
        """The window puts it in the status bar."""
        self.filters, self.notice = FilterBar(controller), Notice()
        self.early = label(role="warning", wrap=True)
        self.why = WhyPanel(controller.project, controller.thumbnails, controller.marks)
        self.why.image_chosen.connect(controller.image_chosen)
        self._explained: tuple[str, str, int, str] | None = None
        self._stack = QStackedWidget()
        self._pages: dict[str, Page] = {}
        self._file_commands = file_commands(controller)
        pages = controller.splitter("why", (self._stack, None), (self.why, 270))
        body = column(self.early, self.filters, pages, margin=10, grow=pages)
        main = column(body, self.notice, spacing=0, grow=body)
        self.setLayout(row(self.bar, main, spacing=0, grow=main))
        self.filters.confirmed.connect(lambda: self.page.home.setFocus())
        self.learning.learned.connect(self._learned)
        self.learning.task.learned.connect(self._learned_meanwhile)
        for signal in (
            self.learning.task.busy_changed,
            self.learning.task.stepped,
            controller.moved,
            controller.changed,
        ):
            signal.connect(self._follow)
        controller.reset.connect(self._follow)
        controller.query_chosen.connect(self.filters.show_query)
        controller.announced.connect(self.notice.announce)
        controller.warned.connect(self.notice.tell)
        controller.image_chosen.connect(lambda path: self._turn_to("by_image", ByImagePage).show_image(path))
        controller.turned_back.connect(lambda image, tag: self.page.return_to(image, tag))
        self.page: Page = self.show_page("overview")

    def show_page(self, name: str) -> Any:
        """Each is made when it is first needed."""
        if name not in self._pages:
            self._pages[name] = COMMANDS[name].load()(self.controller)
            self._stack.addWidget(self._pages[name])
        self.page = page = self._pages[name]
        self.bar.show_page(name)
        self.filters.setVisible(page.reviews or page.queries)
        self.filters.offer(page.reviews, tag=name != "by_tag", states=name != "teach")
        for other in self._pages.values():  # Else the window could be no smaller than its largest page.
            policy = QSizePolicy.Policy.Preferred if other is page else QSizePolicy.Policy.Ignored
            other.setSizePolicy(policy, policy)
        self._stack.setCurrentWidget(page)
        self._follow()
        page.home.setFocus()
        return page

    def handlers(self) -> Handlers:
        controller, learning = self.controller, self.learning
        handlers: dict[str, Callable[[], object]] = {
            **{name: partial(self._start, command) for name, command in COMMANDS.items() if command.target},
            **self._file_commands,
            "undo": controller.undo,
            "redo": controller.redo,
            "learn": self._learn,
            "relearn": learning.relearn,
            "reread": learning.reread,
            "flagged": self._show_flagged,
            "find_tag": lambda: self._turn_to("by_tag", ByTagPage).tags.start_search(),
            "search": lambda: self.show_page("browse").search.start_typing(),
            "search_file": lambda: self.show_page("browse").search.ask_for_file(),
            "split_untagged": partial(start_split, controller, None),
        }
        if learning.task.busy:
            handlers["stop"] = learning.stop
        if controller.session.waiting_iteration:
            handlers["show_results"] = controller.show_results
        if controller.session.iteration:
            handlers["accept_above"] = lambda: AcceptAbove(controller).open()
        if self.page.reviews or self.page.queries:
            handlers["filter"] = self.filters.start_typing
        if self.page.reviews:
            handlers["why"] = self._toggle_why
        if controller.marks.available:
            handlers["zoom_to_marks"] = controller.marks.toggle_zoom
        return {**handlers, **self.page.handlers()}

    def shutdown(self) -> None:
        """Stop all work, and close the project."""
        tasks = self.findChildren(Task)
        for task in tasks:
            task.cancel()
        for page in self._pages.values():
            page.shutdown()
        self.why.shutdown()
        for task in tasks:
            task.shutdown()
        self.controller.marks.shutdown()
        self.controller.thumbnails.shutdown()
        self.controller.project.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.notice.dismiss()
            self.page.home.setFocus()
        else:
            event.ignore()

    def _start(self, command: Command) -> None:
        if command.name in PAGE_NAMES:
            self.show_page(command.name)
        elif isinstance(made := command.load()(self.controller), QDialog):
            made.open()

    def _turn_to(self, name: str, kind: type[P]) -> P:
        page = self.show_page(name)
        assert isinstance(page, kind)
        return page

    def _follow(self) -> None:
        iteration = self.controller.session.iteration
        shown = self.page.reviews and self.controller.preferences.show_why and iteration > 0
        self.why.setVisible(shown)
        pair = self.page.pair() if shown else None
        wanted = (pair.image, pair.tag, iteration, pair.state) if pair else None
        if wanted != self._explained:
            self._explained = wanted
            if wanted:
                self.why.show_pair(*wanted[:3])
            else:
                self.why.clear()
        early, session = wording.early(self.controller.session), self.controller.session
        more = "show_results" if session.waiting_iteration else "" if self.learning.running else "learn"
        self.early.setText(
            f"{early}. {f'{key_of(more)} brings more' if more else 'More follow as the others are encoded'}."
        )
        self.early.setVisible(bool(early))
        self.changed.emit()

    def _toggle_why(self) -> None:
        self.controller.preferences.show_why = not self.controller.preferences.show_why
        self._follow()

    def _learn(self) -> None:
        session = self.controller.session
        reset, session.starts_over = {"reset": True} if session.starts_over else {}, False
        self.learning.learn(**session.changed_settings(), **reset)
        if self.page is self._pages.get("advanced"):
            self.show_page("overview")

    def _learned(self) -> None:
        """Only where no list is under the cursor are new results shown unasked."""
        if self.page.pair() is None:
            self.controller.show_results()

    def _learned_meanwhile(self) -> None:
        """Suggestions from a sample are worth a look before the run ends."""
        if self.controller.project.iterations[-1].sampled:
            self._learned()
            if self.page is self._pages.get("overview"):
                self.show_page("by_tag")
        self.bar.show_state()
        self._follow()

    def _show_flagged(self) -> None:
        page = self._turn_to("by_tag", ByTagPage)
        self.filters.clear("flagged")
        page.tags.choose(None)
