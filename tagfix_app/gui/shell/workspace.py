"""An open collection: its pages, and the commands that belong to none of them."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from tagfix_app.gui.dialogs.bulk import AcceptAbove
from tagfix_app.gui.dialogs.spelling import offer_spellings
from tagfix_app.gui.dialogs.split import start_split
from tagfix_app.gui.pages.by_image import ByImagePage
from tagfix_app.gui.pages.by_tag import ByTagPage
from tagfix_app.gui.pages.history import HistoryPage
from tagfix_app.gui.pages.inspect import InspectPage
from tagfix_app.gui.pages.overview import OverviewPage
from tagfix_app.gui.pages.page import Page
from tagfix_app.gui.pages.teach import TeachPage
from tagfix_app.gui.parts.filter_bar import FilterBar
from tagfix_app.gui.parts.notice import Notice
from tagfix_app.gui.parts.tasks import Task
from tagfix_app.gui.parts.top_bar import TopBar
from tagfix_app.gui.parts.widgets import column
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.shell.file_commands import file_commands
from tagfix_app.gui.shell.learning import Learning
from tagfix_app.gui.shell.preferences import Preferences
from tagfix_app.gui.state.session import Session
from tagfix_app.gui.why.panel import WhyPanel

P = TypeVar("P", bound=Page)
PAGES: dict[str, type[Page]] = {
    "overview": OverviewPage,
    "by_tag": ByTagPage,
    "by_image": ByImagePage,
    "teach": TeachPage,
    "inspect": InspectPage,
    "history": HistoryPage,
}


class Workspace(QWidget):
    changed = Signal()
    """Other commands may apply now, or the figures in the status bar differ."""

    def __init__(self, session: Session, preferences: Preferences) -> None:
        super().__init__()
        self.controller = controller = Controller(session, preferences, self)
        self.learning = Learning(controller)
        self.bar = TopBar(controller, PAGES, self.learning.task)
        self.filters, self.notice = FilterBar(controller), Notice()
        self.why = WhyPanel(controller.project, controller.thumbnails)
        self.why.image_chosen.connect(controller.image_chosen)
        self._explained: tuple[str, str, int] | None = None
        self._stack = QStackedWidget()
        self._pages: dict[type[Page], Page] = {}
        self._file_commands = file_commands(controller)
        pages = controller.splitter("why", (self._stack, None), (self.why, 290))
        body = column(self.filters, pages, margin=10, grow=pages)
        self.setLayout(column(self.bar, body, self.notice, spacing=0, grow=body))
        self.bar.tabs.currentChanged.connect(lambda place: self.show_page(list(PAGES.values())[place]))
        self.filters.confirmed.connect(lambda: self.page.home.setFocus())
        self.learning.learned.connect(self._learned)
        for signal in (
            self.learning.task.busy_changed,
            self.learning.task.stepped,
            controller.moved,
            controller.changed,
        ):
            signal.connect(self._follow)
        controller.reset.connect(self._follow)
        controller.warned.connect(self.notice.tell)
        controller.image_chosen.connect(lambda path: self.show_page(ByImagePage).show_image(path))
        controller.turned_back.connect(lambda image, tag: self.page.return_to(image, tag))
        self.page: Page = self.show_page(ByTagPage if session.iteration else OverviewPage)

    def show_page(self, kind: type[P]) -> P:
        """Each is made when it is first needed."""
        if kind not in self._pages:
            self._pages[kind] = kind(self.controller)
            self._stack.addWidget(self._pages[kind])
        self.page = page = self._pages[kind]
        assert isinstance(page, kind)
        with QSignalBlocker(self.bar.tabs):
            self.bar.tabs.setCurrentIndex(list(PAGES.values()).index(kind))
        self.filters.setVisible(page.reviews)
        self.filters.offer(tag=kind is not ByTagPage, states=kind is not TeachPage)
        self._stack.setCurrentWidget(page)
        self._follow()
        page.home.setFocus()
        return page

    def handlers(self) -> Handlers:
        controller, learning = self.controller, self.learning
        handlers: dict[str, Callable[[], object]] = {
            **{name: partial(self.show_page, kind) for name, kind in PAGES.items()},
            **self._file_commands,
            "undo": controller.undo,
            "redo": controller.redo,
            "learn": self._learn,
            "relearn": learning.relearn,
            "reread": learning.reread,
            "flagged": self._show_flagged,
            "find_tag": lambda: self.show_page(ByTagPage).tags.start_search(),
            "spelling": partial(offer_spellings, controller),
            "split_untagged": partial(start_split, controller, None),
        }
        if learning.task.busy:
            handlers["stop"] = learning.stop
        if controller.session.waiting_iteration:
            handlers["show_results"] = self._show_results
        if controller.session.iteration:
            handlers["accept_above"] = lambda: AcceptAbove(controller).open()
        if self.page.reviews:
            handlers |= {"filter": self.filters.start_typing, "why": self._toggle_why}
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
        self.controller.thumbnails.shutdown()
        self.controller.project.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.notice.dismiss()
            self.page.home.setFocus()
        else:
            event.ignore()

    def _follow(self) -> None:
        iteration = self.controller.session.iteration
        shown = self.page.reviews and self.controller.preferences.show_why and iteration > 0
        self.why.setVisible(shown)
        pair = self.page.pair() if shown else None
        wanted = (pair.image, pair.tag, iteration) if pair else None
        if wanted != self._explained:
            self._explained = wanted
            if wanted:
                self.why.show_pair(*wanted)
            else:
                self.why.clear()
        if isinstance(self.page, OverviewPage):
            self.page.start.setEnabled(not self.learning.running)
        self.changed.emit()

    def _toggle_why(self) -> None:
        self.controller.preferences.show_why = not self.controller.preferences.show_why
        self._follow()

    def _learn(self) -> None:
        overview = self._pages.get(OverviewPage)
        reset = {"reset": True} if isinstance(overview, OverviewPage) and overview.take_reset() else {}
        self.learning.learn(**self.controller.chosen_settings(), **reset)

    def _learned(self) -> None:
        """Only where no list is under the cursor are new results shown unasked."""
        if not self.page.reviews:
            self._show_results()

    def _show_results(self) -> None:
        self.controller.show_results()
        if isinstance(self.page, OverviewPage):
            self.show_page(ByTagPage)

    def _show_flagged(self) -> None:
        page = self.show_page(ByTagPage)
        self.filters.clear("flagged")
        page.tags.choose(None)
