"""The images beside the plots: those that flipped, and those selected in the scatter plot."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QStackedLayout, QTabBar

from tagfix import Flip, Suggestion
from tagfix_app.gui.inspector.scatter import KEYS
from tagfix_app.gui.parts.thumbnails import Thumbnails
from tagfix_app.gui.parts.widgets import choice, column, frame, label, row
from tagfix_app.gui.state.wording import percent
from tagfix_app.gui.why.charts import signed
from tagfix_app.gui.why.pictures import Picture, Pictures

FLIPPED, SELECTED = range(2)
MOST_FLIPS = 2000
COLUMNS = 3


def flip_pictures(flips: Sequence[Flip]) -> list[Picture]:
    return [
        Picture(
            flip.image,
            (
                f"{'+' if flip.after > flip.before else '−'} {flip.tag}",
                "reviewed" if flip.reviewed else f"{signed(flip.before)} → {signed(flip.after)}",
            ),
        )
        for flip in flips[:MOST_FLIPS]
    ]


def _pair_picture(pair: Suggestion) -> Picture:
    error = "missing" if pair.action == "add" else "wrong"
    sign = "" if not pair.probability >= 0.5 else "+ " if pair.action == "add" else "− "
    views = ", ".join(f"{view} {percent(chance)}" for view, chance in pair.views.items())
    return Picture(pair.image, (sign + pair.tag, f"{percent(pair.probability)} {error}"), views)


class Gallery(QFrame):
    image_chosen = Signal(str)
    since_changed = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Which images to show")
        self.tabs.setDrawBase(False)
        self.tabs.addTab("Flipped")
        self.tabs.addTab("Selected")
        self.since = choice("Flipped since", [("the iteration before", None), ("the tags as given", 0)])
        self.since.activated.connect(self.since_changed)
        self.flipped = Pictures("Images that flipped", thumbnails, COLUMNS, 2)
        self.selected = Pictures("Selected images", thumbnails, COLUMNS, 2)
        self._flip_note, self._selection_note = (
            label(role="muted", wrap=True),
            label(KEYS, "muted", wrap=True),
        )
        pages = QStackedLayout()
        since = row(label("Since"), self.since, grow=self.since)
        pages.addWidget(frame(column(since, self._flip_note, self.flipped, grow=self.flipped)))
        pages.addWidget(frame(column(self._selection_note, self.selected, grow=self.selected)))
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        for pictures in (self.flipped, self.selected):
            pictures.chosen.connect(self.image_chosen)
            pictures.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setLayout(column(self.tabs, pages, margin=10, grow=pages))

    def offer_iterations(self, count: int) -> None:
        for number in range(self.since.count() - 1, count + 1):
            self.since.addItem(f"iteration {number}", number)

    def compared_with(self, current: int) -> int:
        chosen: int | None = self.since.currentData()
        return current - 1 if chosen is None else chosen

    def show_flips(self, pictures: Sequence[Picture], count: int, first: int, second: int) -> None:
        self.flipped.show_pictures(pictures)
        self.tabs.setTabText(FLIPPED, f"Flipped ({count:,})")
        between = f"{f'iteration {first}' if first else 'the given tags'} to iteration {second}"
        cut = f" The first {len(pictures):,} are shown." if count > len(pictures) else ""
        self._flip_note.setText(
            f"From {between}.{cut}" if count else f"No weight changed sign from {between}."
        )

    def show_selection(self, pairs: Sequence[Suggestion], has_box: bool) -> None:
        self.selected.show_pictures([_pair_picture(pair) for pair in pairs])
        self.tabs.setTabText(SELECTED, f"Selected ({len(pairs):,})" if has_box else "Selected")
        lead = (
            "The box holds no point."
            if has_box
            else "Select points in “View against view” to see their images."
        )
        self._selection_note.setText(f"{lead} {KEYS}")
        self._selection_note.setVisible(not pairs)
