"""What the whole process needs while the window is up."""

import gc
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import TracebackType

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from tagfix import TagfixError
from tagfix_app.gui.shell.opening import Opening
from tagfix_app.gui.shell.request import Request
from tagfix_app.gui.shell.window import Window
from tagfix_app.gui.theme import RESOURCES
from tagfix_app.gui.widgets.dialog import Message
from tagfix_app.gui.widgets.tasks import describe
from tagfix_app.gui.wording import sentence
from tagfix_app.log import log_path

SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0002
"""How long learning may keep the window waiting for the GIL. Windows counts in whole milliseconds."""
COLLECT_MS = 100
MOST_YOUNG_OBJECTS = 20_000
log = logging.getLogger(__name__)


@contextmanager
def running(
    request: Request | None, jobs: int | None, cluster: str | None
) -> Iterator[tuple[QApplication, Window]]:
    application = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(application, QApplication)
    application.setApplicationName("tagfix")
    application.setDesktopFileName("tagfix")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    with ExitStack() as undo:
        undo.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_SECONDS)
        undo.enter_context(_collecting_on_this_thread())
        opening = Opening(jobs, cluster)
        if request:
            opening.start(request)  # It goes on while the window is made.
        window = Window(opening)
        undo.callback(window.close)
        undo.callback(setattr, sys, "excepthook", sys.excepthook)
        sys.excepthook = lambda *raised: _show_mishap(window, *raised)
        for ending in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, ending, signal.signal(ending, lambda *_: application.exit()))
        window.show()
        yield application, window


@contextmanager
def _collecting_on_this_thread() -> Iterator[None]:
    """A widget that the collector frees on another thread crashes Qt.

    A pass over all that numba and scikit-learn load is felt, so the old wait until the user looks away.
    """
    timer = QTimer(interval=COLLECT_MS)
    looking = False

    def collect() -> None:
        nonlocal looking
        was_looking, looking = (
            looking,
            QApplication.applicationState() == Qt.ApplicationState.ApplicationActive,
        )
        if was_looking and not looking:
            gc.collect()
        elif gc.get_count()[0] < MOST_YOUNG_OBJECTS:
            gc.collect(1)
        else:  # A large collection is being read. This makes its objects old without looking at them.
            gc.freeze()
            gc.unfreeze()

    timer.timeout.connect(collect)
    gc.disable()
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        gc.enable()


def _show_mishap(
    window: Window, kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    text = sentence(describe(error))
    if not isinstance(error, TagfixError):
        log.error("unexpected error in the window", exc_info=(kind, error, trace))
        text += f"\n\nThe details are in {log_path()}"
    # An error while painting would come again with every message.
    if window.isVisible() and not window.findChild(Message, "mishap"):
        message = Message(window, "That did not work", text)
        message.setObjectName("mishap")
        QTimer.singleShot(0, message, message.open)
