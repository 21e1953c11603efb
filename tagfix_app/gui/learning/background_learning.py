"""Runs iterations, and reads the files again, while the review goes on."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from tagfix import Progress
from tagfix_app.gui.shell.commands import key_of
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.wording import with_place_of_flags

if TYPE_CHECKING:
    from tagfix_app.gui.shell.controller import Controller

FIRST_LOOK_MS = 700


class Learning(QObject):
    learned = Signal()
    """A run over all the tags has ended."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.task = Task(self)
        self._aftermath = Task(self)
        self._controller = controller
        self._session = controller.session
        self._next: Callable[[], None] | None = None
        self._unread = self._reading = False
        self._tags_in_hand: list[str] = []
        self.task.noted.connect(controller.warned)
        self.task.failed.connect(self._failed)
        self.task.cancelled.connect(self._stopped)
        controller.changed.connect(self._relearn_if_due)

    @property
    def running(self) -> bool:
        """Whether it is learning or about to, and not just reading the files."""
        return self.task.busy and (not self._reading or self._next is not None)

    @property
    def _has_learned(self) -> bool:
        """From the whole collection, and not just from a sample."""
        return any(not each.sampled for each in self._controller.project.iterations)

    def catch_up(self, tag: str, then: Callable[[], object]) -> None:
        """Learn this tag and the reviewed ones, so that the stored chances follow the verdicts."""
        if not self._busy_until(lambda: self.catch_up(tag, then)):
            self._tags_in_hand = sorted({tag, *self._session.take_unlearned_tags()})
            self._run(then, tags=self._tags_in_hand if self._has_learned else None)

    def learn(self, **settings: Any) -> None:
        """One more iteration. A first run, or one with new settings, goes on until the weights settle."""
        if self._busy_until(lambda: self.learn(**settings)):
            return
        count = 1 if self._has_learned and not settings else None
        self._tags_in_hand = self._session.take_unlearned_tags()
        self._run(self.learned.emit, iterations=count, **settings)

    def relearn(self) -> None:
        """A quick iteration, over the tags that were reviewed since the last."""
        if self._busy_until(self.relearn):
            return
        if not self._has_learned:
            self.learn()
        elif tags := self._session.take_unlearned_tags():
            self._tags_in_hand = tags
            self._run(lambda: None, tags=tags)
        else:
            self._controller.said.emit(f"No verdict is new: {key_of('learn')} learns every tag again")

    def reread(self) -> None:
        self._unread = False
        if not self._busy_until(self.reread):
            self._read(self._controller.project.refresh)

    def reread_soon(self) -> None:
        """A known collection is shown as it last was. Its first thumbnails come before the files are read."""
        self._unread = True
        QTimer.singleShot(FIRST_LOOK_MS, self, self._read_if_unread)

    def stop(self) -> None:
        self._next = None
        self.task.cancel()

    def _busy_until(self, then: Callable[[], None]) -> bool:
        self._read_if_unread()
        if self.task.busy:
            self._next = then
        return self.task.busy

    def _read_if_unread(self) -> None:
        if self._unread:
            self._unread = False
            self._read(partial(self._controller.project.refresh, quick=True))

    def _read(self, refresh: Callable[..., bool]) -> None:
        self._reading = True
        self.task.start(self._controller.holding_files(refresh), self._reread)

    def _run(self, then: Callable[[], object], **arguments: Any) -> None:
        def ran(_: object) -> None:
            self._tags_in_hand = []
            then()
            self._aftermath.start(partial(self._look_back, before), self._tell_effect)
            self._go_on()

        self._reading, before = False, len(self._controller.project.iterations) * self._has_learned
        self.task.start(lambda progress: self._controller.project.run(progress=progress, **arguments), ran)

    def _look_back(self, before: int, progress: Progress) -> str:
        """What the answers changed. After the first run there are none, and the duplicates are found."""
        project = self._controller.project
        if not before:
            project.duplicates(progress=progress)
            return ""
        effect = project.inspector.effect(before, len(project.iterations))
        return f"{effect} {key_of('effect')} shows how." if effect.answers else ""

    def _tell_effect(self, effect: str) -> None:
        if effect:
            self._controller.announced.emit(effect)

    def _reread(self, changed: bool) -> None:
        if changed:
            self._controller.thumbnails.root = self._controller.project.root
            self._controller.thumbnails.clear()
            self._controller.said.emit("The files have changed, and were read again")
            self._session.listings += 1
            self._controller.take_in()
        self._go_on()

    def _failed(self, error: Exception) -> None:
        self._session.unlearned_tags.update(self._tags_in_hand)
        self._next = None
        self._controller.warned.emit(with_place_of_flags(describe(error), "in Start › Advanced"))

    def _stopped(self) -> None:
        self._session.unlearned_tags.update(self._tags_in_hand)
        self._controller.said.emit("Stopped. The features and the finished iterations are kept")

    def _go_on(self) -> None:
        waiting, self._next = self._next, None
        (waiting or self._relearn_if_due)()

    def _relearn_if_due(self) -> None:
        due = 0 < self._controller.preferences.relearn_after <= self._session.unlearned_verdicts
        if due and self._session.iteration and not self.task.busy:
            self.relearn()
