"""Work off the main thread, with progress and cancelling."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal, SignalInstance

from tagfix import Cancelled, Progress, TagfixError

T = TypeVar("T")
STEP_SECONDS = 0.1
log = logging.getLogger(__name__)


def describe(error: BaseException) -> str:
    if isinstance(error, TagfixError):
        return str(error)
    return f"Something unexpected went wrong ({type(error).__name__}: {error}). Every verdict is saved."


class Task(QObject):
    """Does one piece of work at a time. Starting again cancels the last, whose result never arrives.

    Every signal and callback runs on the main thread. The owner calls `shutdown`.
    """

    stepped = Signal(str, int, int)
    noted = Signal(str)
    learned = Signal()
    """There are new suggestions, although the work may go on."""
    failed = Signal(Exception)
    """`describe` words it for the user. An unexpected error has been logged."""
    cancelled = Signal()
    busy_changed = Signal(bool)
    _posted = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "tagfix-task")
        self._progress: Progress | None = None
        self._working: Future[None] | None = None
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._progress is not None

    def start(self, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        if self._closed:
            return
        self.cancel()
        last_stage, last_time = "", 0.0

        def step(stage: str, count: int, total: int) -> None:
            nonlocal last_stage, last_time
            if stage != last_stage or time.monotonic() - last_time > STEP_SECONDS:
                last_stage, last_time = stage, time.monotonic()
                self._posted.emit(progress, partial(self.stepped.emit, stage, count, total))

        def tell(signal: SignalInstance, message: str) -> None:
            self._posted.emit(progress, partial(signal.emit, message))

        def learned() -> None:
            self._posted.emit(progress, self.learned.emit)

        progress = Progress(step, partial(tell, self.noted), learned)
        self._progress = progress
        self._working = self._thread.submit(self._work, work, done, progress)
        self.busy_changed.emit(True)

    def wait(self, seconds: float) -> None:
        """Deliver the result now, if it comes so soon."""
        if self._working:
            wait([self._working], seconds)
            QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def cancel(self) -> None:
        """Ask the work to stop. It stays `busy` until it has, and work that ends first still counts."""
        if self._progress:
            self._progress.cancel()

    def drop(self) -> None:
        """Cancel the work, and hear no more of it."""
        if self._progress:
            self.cancel()
            self._end(lambda: None)

    def shutdown(self) -> None:
        """Drop the work and wait for its thread."""
        self._closed = True
        self.drop()
        self._thread.shutdown(cancel_futures=True)

    def _work(self, work: Callable[[Progress], T], done: Callable[[T], object], progress: Progress) -> None:
        if progress is not self._progress:
            return
        ending: Callable[[], object]
        try:
            ending = partial(done, work(progress))
        except Cancelled:
            ending = self.cancelled.emit
        except Exception as error:
            if not isinstance(error, TagfixError):
                log.exception("background work failed")
            ending = partial(self.failed.emit, error)
        self._posted.emit(progress, partial(self._end, ending))

    def _deliver(self, progress: Progress, call: Callable[[], object]) -> None:
        if progress is self._progress:
            call()

    def _end(self, ending: Callable[[], object]) -> None:
        self._progress = None
        self.busy_changed.emit(False)
        ending()
