"""How soon the map shows and how smoothly it pans, and how soon a finished image gives way to the next."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest

import large_collections
from desk import Paints, first_page, learned_photos, wait_until
from tagfix_app.gui.shell.window import Window

FRAMES = 60
FINISHED = 40
LOOK_SECONDS = 1


def processor_seconds() -> float:
    """Of this process and of the children that have ended."""
    return sum(psutil.Process().cpu_times()[:4])


def paints_of(paints: Paints, action: Callable[[], object], after: float = 0) -> tuple[float, float]:
    """The seconds until the action is on screen, and those that the main thread worked meanwhile."""
    began = time.thread_time()
    return paints.seconds(action, after), time.thread_time() - began


def report(name: str, timings: list[tuple[float, float]]) -> None:
    clock, worked = 1000 * np.percentile(timings, 95, axis=0)
    print(f"| {name}, 95th percentile | {clock:.0f} ms | {worked:.0f} ms |", flush=True)


def measure_map(window: Window) -> None:
    assert window.workspace
    ticks, timer = [], QTimer(interval=16)
    timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
    timer.start()
    began, worked = time.perf_counter(), processor_seconds()
    page = window.workspace.show_page("map")
    wait_until(page.legend.text)
    timer.stop()
    clock, worked = time.perf_counter() - began, processor_seconds() - worked
    print(f"| Until the map shows | {clock:.1f} s | {worked:.1f} s |")
    clock, worked = 1000 * np.max([np.subtract(later, earlier) for earlier, later in pairwise(ticks)], axis=0)
    print(f"| Longest gap of the event loop meanwhile | {clock:.0f} ms | {worked:.0f} ms |")
    paints = Paints(page.view)
    page.view.zoom_by(1.2)
    keys = [Qt.Key.Key_Left, Qt.Key.Key_Right] * (FRAMES // 2)
    report(
        "A frame of panning",
        [paints_of(paints, lambda key=key: QTest.keyClick(page.view, key)) for key in keys],
    )


def measure_finishing(window: Window) -> None:
    assert window.workspace
    page = window.workspace.show_page("finish")
    paints, timings, late = Paints(page.viewer), [], 0
    while len(timings) < FINISHED:
        wait_until(lambda: page.rows.ticks)
        timings.append(paints_of(paints, lambda: QTest.keyClick(page.rows, Qt.Key.Key_Return), LOOK_SECONDS))
        late += page.rows.ticks is None
    report("From Return to the next image", timings)
    print(f"\nThe next image was not ready {late} times in {FINISHED}.")


def learn(data: Path, folder: Path, images: int | None) -> None:
    if images:
        large_collections.make(data, folder, images, photos=True)
        run = ["run", folder, "--view", f"image={folder / 'features.npz'}", "--iterations", "1"]
        subprocess.run([sys.executable, "-m", "tagfix_app", *run], check=True, capture_output=True)
    else:
        learned_photos(data, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--images", type=int, help="so many mixed from Corel5k, and not the 6,000 of MIRFLICKR"
    )
    parser.add_argument("--work", type=Path, help="keep the learned collection here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        folder = options.work or Path(work, "photos")
        if not folder.exists():
            learn(options.data, folder, options.images)
        print("| Measure | By the clock | Processor time |\n|---|---|---|")
        with first_page(folder) as window:
            measure_map(window)
            measure_finishing(window)


if __name__ == "__main__":
    main()
