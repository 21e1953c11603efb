"""What a background task is doing."""

import time
from collections import deque

from PySide6.QtWidgets import QProgressBar, QWidget

from tagfix_app.gui.widgets.basics import ShortLabel, column, row
from tagfix_app.gui.widgets.tasks import Task
from tagfix_app.gui.wording import duration

SECONDS_BEFORE_ESTIMATE = 5
PACE_SECONDS = 30
"""The time left goes by the pace of so many seconds, since what was cached is counted in no time."""


class TaskProgress(QWidget):
    """Shows itself while the task is busy."""

    def __init__(self, task: Task, one_line: bool = False) -> None:
        super().__init__()
        self.stage = ShortLabel(role="muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._stage = ""
        self._counts: deque[tuple[float, int]] = deque()
        if one_line:
            self._bar.setFixedWidth(140)
            self.setLayout(row(self.stage, self._bar, 8))
        else:
            self.setLayout(column(None, self.stage, self._bar, None, spacing=2))
        task.stepped.connect(self._step)
        task.busy_changed.connect(self._show_busy)
        if not task.busy:
            self.hide()

    def _show_busy(self, busy: bool) -> None:
        self._step("Starting", 0, 0)
        self.setVisible(busy)

    def _step(self, stage: str, done: int, total: int) -> None:
        now, counts = time.monotonic(), self._counts
        if stage != self._stage or (counts and done < counts[-1][1]):
            self._stage = stage
            counts.clear()
        else:  # A stage's first count is left out, since the second may jump over all that is cached.
            counts.append((now, done))
        while len(counts) > 2 and now - counts[1][0] > PACE_SECONDS:
            counts.popleft()
        text = f"{stage} · {done:,} of {total:,}" if total else f"{stage}…"
        seconds, made = (now - counts[0][0], done - counts[0][1]) if counts else (0, 0)
        if total and made and seconds > SECONDS_BEFORE_ESTIMATE:
            text += f" · {duration((total - done) * seconds / made)} left in this step"
        self.stage.setText(text)
        self._bar.setRange(0, 1000 if total else 0)
        self._bar.setValue(1000 * done // max(total, 1))
