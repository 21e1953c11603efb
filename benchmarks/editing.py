"""How fast Browse and the Vocabulary page answer, with 100,000 images and 20,000 tags."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from desk import Paints, pause, wait_until
from tagfix_app.gui.shell.application import running
from tagfix_app.gui.shell.request import Request
from tagfix_app.gui.shell.window import Window

IMAGES, TAGS, TAGS_AN_IMAGE = 100_000, 20_000, 10
SELECTED, MERGED, REPEATS = 10_000, 1000, 3
Row = tuple[str, list[float]]


def make(folder: Path) -> None:
    """Tags with a long tail, and captions, on links to one picture for each folder."""
    random, lines = np.random.default_rng(0), []
    shares = 1 / np.arange(3, TAGS + 3)
    for number, tags in enumerate(random.choice(TAGS, (IMAGES, TAGS_AN_IMAGE), p=shares / shares.sum())):
        path = folder / f"{number // 1000:04}/{number:07}.jpg"
        if number % 1000:
            os.link(path.with_stem(f"{number - 1:07}"), path)
        else:
            path.parent.mkdir(parents=True)
            Image.new("RGB", (192, 128), (number // 400, 120, 200)).save(path)
        names = [f"tag{tag}" for tag in dict.fromkeys(tags.tolist())]
        text = f"A picture of {names[0]}, taken near {names[-1]} in the evening."
        lines.append(
            json.dumps({"file_name": path.relative_to(folder).as_posix(), "tags": names, "text": text})
        )
    (folder / "metadata.jsonl").write_text("\n".join(lines), "utf-8")


def until_done(action: Callable[[], object]) -> float:
    """The seconds until the dialog that shows its progress has gone, and the window is painted."""
    began = time.perf_counter()
    action()
    wait_until(lambda: not QApplication.activeModalWidget())
    pause(0)
    return time.perf_counter() - began


def browse(window: Window) -> Iterator[Row]:
    workspace, page = window.workspace, window.workspace.show_page("browse")
    first, second, third = map(page.controller.project.query_for, page.session.commonest_tags()[:3])
    paints = Paints(page.grid.viewport())
    queries = [first, f"{first} -{second}", f"{second} or {third}", "t*", "*1*"]
    queries += ["folder:0042", "text:near", "text:picture", "file:77", "tags:<9", "is:untagged", ""]
    seconds = [paints.seconds(partial(workspace.filters.show_query, query), 0.1) for query in queries]
    print({query: round(1000 * each) for query, each in zip(queries, seconds, strict=True)})
    yield "From a query to its grid", seconds

    def sort(place: int) -> None:
        page.order.setCurrentIndex(place)
        page.order.activated.emit(place)

    yield "Sorting", [paints.seconds(partial(sort, place), 0.1) for place in (1, 2, 3, 4, 0)]
    yield "Selecting 10,000 images", [paints.seconds(partial(page.grid.go_to, SELECTED - 1, True), 0.1)]
    seconds = []
    for number in range(REPEATS):
        page.panel.new_tags.setText(f"new {number}")
        seconds.append(until_done(page.panel.new_tags.returnPressed.emit))
        assert page.session.tags[f"new {number}"].count == SELECTED
        pause(0.5)
    yield "Tagging them", seconds


def vocabulary(window: Window) -> Iterator[Row]:
    yield "Opening the Vocabulary page", [until_done(partial(window.perform, "vocabulary"))]
    page = window.workspace.page
    paints = Paints(page.rows.viewport())
    seconds = [
        paints.seconds(partial(page.search.setText, text), 0.1) for text in ("t", "1", "12", "123", "")
    ]
    yield "Finding tags in it", seconds
    yield "Moving its cursor", [paints.seconds(partial(page.rows.go_to, row), 0.1) for row in range(1, 9)]
    merges, undos, before = [], [], len(page.session.tags)
    for _ in range(REPEATS):
        page.rows.go_to(0)
        page.rows.go_to(MERGED - 1, extend=True)
        window.perform("merge")
        merges.append(until_done(QApplication.activeModalWidget().confirm))
        assert len(page.session.tags) == max(before - MERGED, 0) + 1
        undos.append(until_done(partial(window.perform, "undo")))
    yield "Merging the 1,000 commonest tags", merges
    yield "Undoing that", undos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collection", type=Path, help="use this one, and make it if it does not exist")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as work:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, work)
        if not (collection := arguments.collection or Path(work, "photos")).exists():
            make(collection)
        with running(Request(collection), None, None) as (_, window):
            window.resize(1280, 720)
            wait_until(lambda: window.workspace)
            pause(1)
            wait_until(lambda: not window.workspace.learning.task.busy)
            window.preferences.relearn_after = 0
            rows = [*browse(window), *vocabulary(window)]
            for _ in range(REPEATS):
                window.workspace.controller.project.history.undo()
    print("| Milliseconds | Median | Slowest |\n|---|---|---|")
    for name, seconds in rows:
        print(f"| {name} | {1000 * median(seconds):,.0f} | {1000 * max(seconds):,.0f} |")


if __name__ == "__main__":
    main()
