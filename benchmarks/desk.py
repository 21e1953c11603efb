"""How fast the window answers: verdicts and scrolling during an iteration, or reopening a large project."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from tagfix_app.gui.shell.application import running
from tagfix_app.gui.shell.request import Request
from tagfix_app.gui.shell.window import Window

if TYPE_CHECKING:
    from tagfix_app.gui.review.by_tag_page import ByTagPage
    from tagfix_app.gui.widgets.cards import PictureGrid

VERDICTS = 200
KEY_PAUSES = (0.06, 0.06, 0.06, 0.25)
"""Seconds. In the long one, Why starts to explain."""
SCROLL_SECONDS = 10
SCROLL_PIXELS = 60
FRAME_SECONDS = 1 / 60
TAG_SWITCHES = 30
PATIENCE_SECONDS = 300


class Paints(QObject):
    """Tells how long it takes until a widget has been painted and the window has been flushed."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._widget, self._loop = widget, QEventLoop()
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self._loop.quit()
        return False

    def seconds(self, action: Callable[[], object], after: float = 0) -> float:
        """From the moment when the action was due, so that waiting for the event loop counts."""
        due = time.perf_counter() + after
        pause(after)
        action()
        self._widget.update()  # An action that changes nothing must not be waited for.
        self._loop.exec()
        return time.perf_counter() - due


def pause(seconds: float) -> None:
    """Run the event loop. `QTest.qWait` would hold the GIL."""
    loop, timer = QEventLoop(), QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(round(1000 * seconds))
    loop.exec()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the window did not get there: is the collection learned, with its images?")
        pause(0.005)


@contextmanager
def first_page(collection: Path) -> Iterator[Window]:
    """At 1280 × 720 with the usual preferences, once every thumbnail on screen is in."""
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen" if psutil.LINUX else "")
    with tempfile.TemporaryDirectory() as settings:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings)
        with running(Request(collection), None, None) as (_, window):
            window.resize(1280, 720)
            window.activateWindow()
            wait_until(lambda: window.workspace or window.start.problem.text())
            if not window.workspace or not window.workspace.controller.session.iteration:
                raise SystemExit(window.start.problem.text() or f"{collection}: run tagfix on it first")
            wait_for_thumbnails(window, window.workspace.page.sample)
            yield window


def wait_for_thumbnails(window: Window, grid: "PictureGrid") -> None:
    thumbnails = window.workspace.controller.thumbnails

    def is_in(place: int) -> bool:
        return bool(thumbnails.get(grid.path_at(place)) or thumbnails.problem(grid.path_at(place)))

    wait_until(lambda: grid.on_screen() and all(map(is_in, grid.on_screen())))


def first_cards(window: Window) -> "ByTagPage":
    page = window.workspace.show_page("by_tag")
    wait_until(lambda: page.grid.queue.seen)
    wait_for_thumbnails(window, page.grid)
    return page


def reopen(collection: Path) -> dict[str, float]:
    """The tags and the filters are tried while Why loads, and the files are checked, in the background."""
    with first_page(collection) as window:
        first_thumbnails = process_age()
        page, cards = first_cards(window), process_age()
        paints, filters = Paints(page.grid.viewport()), window.workspace.filters
        later_tags = range(page.tags.rows.current + 1, page.tags.rows.count)[:TAG_SWITCHES]
        switches = [paints.seconds(lambda: window.perform("next"), 0.1) for _ in later_tags]
        page.tags.rows.go_to(1)
        name = Path(page.grid.path_at(0)).stem
        filterings = []
        for change in (
            lambda: filters.query.setText(f"file:{name[:-1]}"),
            lambda: filters.query.setText(f"file:{name}"),
            filters.query.clear,
            lambda: filters.probability.setValue(10),
            lambda: filters.disagreement.setChecked(True),
            lambda: filters.state.setCurrentIndex(filters.state.findData("any")),
        ):
            filterings.append(paints.seconds(lambda change=change: (change(), filters.apply()), 0.1))
        wait_until(lambda: window.workspace.why.explanation and not window.workspace.learning.task.busy)
    return {
        "first_thumbnails_seconds": first_thumbnails,
        "first_cards_seconds": cards,
        "tag_switch_seconds": max(switches),
        "filter_seconds": max(filterings),
        "peak_memory_bytes": peak_memory(),
    }


def process_age() -> float:
    if psutil.LINUX:  # psutil goes by the boot time, which is rounded to a second.
        ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
        return time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    return time.time() - psutil.Process().create_time()


def peak_memory() -> int:
    if psutil.WINDOWS:
        return psutil.Process().memory_info().peak_wset
    if psutil.LINUX:  # `ru_maxrss` would include the parent's peak.
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def review(collection: Path) -> tuple[list[float], list[float], int]:
    """The seconds of each verdict, the gaps of the event loop while scrolling, and the iterations made."""
    with first_page(collection) as window:
        page = first_cards(window)
        learning, before = window.workspace.learning, len(page.controller.project.iterations)
        wait_until(page.grid.hasFocus)
        learning.learned.connect(learning.learn)
        learning.learn()
        paints, verdicts = Paints(page.grid.viewport()), []
        for number in range(VERDICTS):
            key = Qt.Key.Key_A if number % 5 else Qt.Key.Key_R
            rest = KEY_PAUSES[number % len(KEY_PAUSES)]
            verdicts.append(paints.seconds(lambda key=key: QTest.keyClick(page.grid, key), rest))
        assert len(page.controller.project.history.verdicts()) == VERDICTS
        page.tags.choose(None)
        bar, gaps = page.grid.verticalScrollBar(), []
        while sum(gaps) < SCROLL_SECONDS:
            began = time.perf_counter()
            bar.setValue((bar.value() + SCROLL_PIXELS) % bar.maximum())
            pause(FRAME_SECONDS)
            gaps.append(time.perf_counter() - began)
        assert learning.task.busy
        return verdicts, gaps, len(page.controller.project.iterations) - before


def learned_photos(data: Path, folder: Path) -> None:
    """Learned in another process, so that the window's first iteration is as cold as a user's."""

    import datasets

    datasets.load("mirflickr-mixed", 1, data).lay_out(folder, images=True)
    run = ["run", folder, "--view", f"image={folder / 'dinov2.npz'}", "--iterations", "1"]
    subprocess.run([sys.executable, "-m", "tagfix_app", *run], check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--data", type=Path, help="the benchmark data: review its 6,000 MIRFLICKR photos")
    what.add_argument("--reopen", type=Path, metavar="COLLECTION", help="a learned collection; prints JSON")
    arguments = parser.parse_args()
    if arguments.reopen:
        print(json.dumps(reopen(arguments.reopen)))
        return
    with tempfile.TemporaryDirectory() as folder:
        learned_photos(arguments.data, Path(folder))
        verdicts, gaps, iterations = review(Path(folder))
    verdicts.sort()
    print(f"{iterations} iterations ran meanwhile.\n\n| Measure | Milliseconds |\n|---|---|")
    for name, seconds in [
        ("From key to verdict on screen, median", verdicts[len(verdicts) // 2]),
        ("From key to verdict on screen, 95th percentile", verdicts[len(verdicts) * 95 // 100]),
        ("Longest gap of the event loop while scrolling", max(gaps)),
    ]:
        print(f"| {name} | {1000 * seconds:.0f} |")


if __name__ == "__main__":
    main()
