"""Results go to standard output; progress and messages go to standard error."""

import csv
import io
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import tagfix
from tagfix_app.control_characters import spelled_out

if TYPE_CHECKING:
    from tagfix.review import Review


SECONDS_BETWEEN_LINES = 10


class _TextOnly(io.TextIOBase):
    """A stream that spells out control characters."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(spelled_out(text))
        return len(text)

    def flush(self) -> None:
        if not self._stream.closed:
            self._stream.flush()

    def isatty(self) -> bool:
        return self._stream.isatty()


@contextmanager
def text_only_output() -> Iterator[None]:
    """No escape code reaches a terminal. Results for a file or another program stay exact."""
    results = _TextOnly(sys.stdout) if sys.stdout.isatty() else sys.stdout
    with redirect_stdout(results), redirect_stderr(_TextOnly(sys.stderr)):
        yield


def say(message: str) -> None:
    sys.stderr.write(" ".join(message.splitlines()) + "\n")


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_cell(value) for value in row] for row in rows)


def view_cells(chances: Mapping[str, float], views: Sequence[str]) -> list[float | None]:
    return [chances.get(view) for view in views]


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.4f}" if value == value else ""
    return value


def require_new(path: Path | None) -> None:
    if path and path.exists():
        raise tagfix.TagfixError(f"{path}: this file exists, and tagfix overwrites none; name a new one")


def deliver(text: str, out: Path | None, encoding: str = "utf-8") -> None:
    """To a new file, or else to standard output."""
    require_new(out)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding, newline="")
    else:
        sys.stdout.write(text)


@contextmanager
def progress_display() -> Iterator[tagfix.Progress]:
    """A bar in a terminal; elsewhere, a line now and then."""
    if sys.stderr.isatty():
        with _bar() as progress:
            yield progress
        return
    last_line = time.monotonic()

    def on_step(stage: str, done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            say(f"{stage}: {done:,} of {total:,}" if total else stage)

    yield tagfix.Progress(on_step, say)


@contextmanager
def _bar() -> Iterator[tagfix.Progress]:
    from rich import progress as rich
    from rich.console import Console

    columns = rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), rich.TaskProgressColumn()
    bars = rich.Progress(
        *columns,
        rich.TimeRemainingColumn(),
        console=Console(file=sys.__stderr__),
        transient=True,
        redirect_stdout=False,
    )
    shown: dict[str, rich.TaskID] = {}

    def on_step(stage: str, done: int, total: int) -> None:
        if stage not in shown:
            while shown:
                bars.remove_task(shown.popitem()[1])
            shown[stage] = bars.add_task(spelled_out(stage), total=total or None)
        bars.update(shown[stage], completed=done, total=total or None)

    # The bars put a stream of their own in the place of standard error.
    with bars, redirect_stderr(_TextOnly(sys.stderr)):
        yield tagfix.Progress(on_step, say)


def say_done(project: "tagfix.Project") -> None:
    typer.echo(f"{project.history.steps()[-1].label}: done. `tagfix undo` takes it back.")


def by_rules(result: "Review") -> str:
    return f", and {result.carried:,} more by the rules" if result.carried else ""
