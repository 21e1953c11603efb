"""The one object through which long work reports, and is stopped."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tagfix.errors import Cancelled

T = TypeVar("T")


class Progress:
    """The callbacks run on the working thread. `cancel` may be called from any thread."""

    def __init__(
        self,
        on_step: Callable[[str, int, int], None] | None = None,
        on_note: Callable[[str], None] | None = None,
        on_learned: Callable[[], None] | None = None,
    ) -> None:
        self._on_step = on_step
        self._on_note = on_note
        self._on_learned = on_learned
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Make the work raise `Cancelled` at its next step."""
        self._cancelled.set()

    def step(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Report `done` of `total` (0 if unknown), or raise `Cancelled`."""
        if self._cancelled.is_set():
            raise Cancelled
        if self._on_step:
            self._on_step(stage, done, total)

    def note(self, message: str) -> None:
        """Tell the user something that does not stop the work."""
        if self._on_note:
            self._on_note(message)

    def learned(self) -> None:
        """Tell that there are new suggestions, although the run may go on."""
        if self._on_learned:
            self._on_learned()

    def track(self, stage: str, items: Iterable[T], total: int) -> Iterator[T]:
        """Yield the items, with a step for each."""
        self.step(stage, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            self.step(stage, done, total)
