"""An audit's result, and the controls that start, continue or extend one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from tagfix.wording import counted
from tagfix_app.gui import theme
from tagfix_app.gui.explain.tag_choice import TagChoice
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, column, frame, label, row
from tagfix_app.gui.widgets.dialog import form
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.painting import fill

if TYPE_CHECKING:
    from tagfix.audit import Audit, Interval


USUAL_QUESTIONS = 400
MORE_QUESTIONS = 100
ABOUT = (
    "An audit measures the tags as they stand, with randomly drawn questions. It shows neither the tag’s "
    "state nor the model’s opinion, so its figures hold even where the model is wrong. Some come again at "
    "the end, so that a slip does not count as an error.\n\n"
    "Audit last: other changes outdate it. Its own answers do not, and they fix and teach like any verdict. "
    "You can pause at any time."
)


class Summary(NamedTuple):
    """What takes a moment to work out."""

    audit: Audit
    remarks: list[str]
    cells: list[str]


def summary(audit: Audit) -> Summary:
    cells = [
        f"{audit.number} · {datetime.fromisoformat(audit.time).astimezone():%Y-%m-%d %H:%M}",
        ("All tags" if audit.tag is None else audit.tag) + (f" · {audit.where}" if audit.where else ""),
        f"{audit.answered:,} of {len(audit.questions):,}",
        audit.precision.in_percent,
        audit.recall.in_percent,
        "Outdated" if audit.outdated else "Current",
    ]
    return Summary(audit, audit.remarks(), cells)


class IntervalBar(QWidget):
    """A share and its interval, on a scale from 0 to 1."""

    share: Interval | None = None

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(16)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, width = theme.colors(), self.width() - 3
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            fill(painter, QRectF(0, 5, self.width(), 6), colors.line, 3)
            if self.share and not math.isnan(self.share.estimate):
                span = QRectF(self.share.low * width, 3, 2 * self.share.half_width * width + 3, 10)
                fill(painter, span, colors.accent, 3)
                fill(painter, QRectF(self.share.estimate * width, 0, 3, 16), colors.text, 1)


class Share(QWidget):
    def __init__(self, meaning: str) -> None:
        super().__init__()
        self.figure, self._bar = label(role="title"), IntervalBar()
        self.setLayout(column(label(meaning, "muted", wrap=True), self.figure, self._bar, spacing=4))

    def show_share(self, share: Interval) -> None:
        self.figure.setText(share.in_percent.capitalize())
        self._bar.share = share
        self._bar.update()


class Results(QWidget):
    started = Signal(int, object, str)
    """So many questions, on that tag or on all, on the images that fit the query."""
    resumed = Signal(int, int)
    """That audit, with so many more questions."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.summaries: Sequence[Summary] = ()
        self.title, self.remarks = label(role="title"), label(wrap=True)
        self.precision = Share("Precision: the share of the tags that are right, with its 95% interval")
        self.recall = Share("Recall: the share of the true tags that are there")
        self.resume = button("Continue", lambda: self._resume(0), "primary")
        self.more = button(f"Answer {MORE_QUESTIONS} more", lambda: self._resume(MORE_QUESTIONS))
        self.table = Table(
            "Audits", {"Audit": 19, "Of": 0, "Answers": 12, "Precision": 22, "Recall": 22, "State": 9}
        )
        self.table.selectionModel().currentRowChanged.connect(self._show_chosen)
        self.tag, self.count = TagChoice(), QSpinBox(minimum=10, maximum=10_000, singleStep=50)
        self.tag.setAccessibleName("Tag to audit")
        self.where = QLineEdit(placeholderText="All, or a query such as is:new")
        self.where.setAccessibleName("Images to audit")
        self.count.setAccessibleName("Questions")
        self.count.setValue(USUAL_QUESTIONS)
        self.start = button(
            "Start an audit",
            lambda: self.started.emit(self.count.value(), self.tag.currentData(), self.where.text()),
        )
        for each in (self.resume, self.more, self.start):
            each.setAutoDefault(True)
        buttons = row(self.resume, self.more, controller.button("report", "Save a report…"), None)
        result = column(
            self.title, self.precision, self.recall, self.remarks, buttons, None, margin=20, spacing=14
        )
        new = column(
            *(label("New audit", "title"), label(ABOUT, wrap=True)),
            *(
                form({"Of": self.tag, "Images": self.where, "Questions": self.count}),
                row(self.start, None),
                None,
            ),
            margin=20,
            spacing=14,
        )
        self._result, cards = frame(result, "card"), row(spacing=12)
        cards.addWidget(self._result, 3)
        cards.addWidget(frame(new, "card"), 2)
        self.setLayout(column(cards, self.table, spacing=12, grow=self.table))
        self.show_summaries([])

    @property
    def home(self) -> QWidget:
        return next(each for each in (self.resume, self.more, self.start) if each.isVisibleTo(self))

    def show_summaries(self, summaries: Sequence[Summary]) -> None:
        """The latest first."""
        self.summaries = summaries
        self._result.setVisible(bool(summaries))
        self.table.show_rows(len(summaries), lambda place: summaries[place].cells)
        self.table.selectRow(0)

    def _chosen(self) -> Summary:
        return self.summaries[max(self.table.currentIndex().row(), 0)]

    def _show_chosen(self) -> None:
        audit, remarks, _ = self._chosen()
        scope = audit.scope and f" of {audit.scope}"
        self.title.setText(f"Audit {audit.number}{scope}: {counted(audit.answered, 'answer')}")
        self.precision.show_share(audit.precision)
        self.recall.show_share(audit.recall)
        self.remarks.setText("\n".join(remarks))
        only_again = audit.remaining == audit.awaiting_second_look
        self.resume.setText("Take a second look" if only_again else "Continue")
        self.resume.setVisible(audit.remaining > 0)
        self.more.setVisible(not audit.remaining and not audit.outdated)

    def _resume(self, more: int) -> None:
        self.resumed.emit(self._chosen().audit.number, more)
