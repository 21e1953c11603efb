"""The images beside the plots: those that changed, and those selected in the scatter plot."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QStackedLayout, QTabBar

from tagfix import Flip, Suggestion
from tagfix.explain import Effect
from tagfix_app.gui.explain.pair_grid import VerdictGrid
from tagfix_app.gui.explain.scatter import KEYS
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import choice, column, frame, label, row
from tagfix_app.gui.wording import percent

FLIPPED, SELECTED = range(2)
MOST_FLIPS = 5000
CARD_WIDTH = 150


def _chance_of_change(flip: Flip, weight: float) -> float:
    return (1 - weight if flip.given else 1 + weight) / 2


def _pair(flip: Flip) -> Suggestion:
    chance = _chance_of_change(flip, flip.after)
    return Suggestion(flip.image, flip.tag, "remove" if flip.given else "add", chance, {})


def _note(flip: Flip) -> str:
    if flip.reviewed:
        return "Turned by a verdict"
    before, after = (_chance_of_change(flip, weight) for weight in (flip.before, flip.after))
    return f"{'New' if after > before else 'Withdrawn'}, was {percent(before)}"


class Gallery(QFrame):
    since_changed = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setAccessibleName("Which images to show")
        self.tabs.addTab("Changed")
        self.tabs.addTab("Selected")
        self.since = choice("Changed since", [("the iteration before", None), ("the tags as given", 0)])
        self.since.activated.connect(self.since_changed)
        self.flipped = VerdictGrid("Images that changed", controller, CARD_WIDTH)
        self.selected = VerdictGrid("Selected images", controller, CARD_WIDTH)
        self.note = label(wrap=True)
        pages = QStackedLayout()
        since = row(label("Since"), self.since, None)
        pages.addWidget(frame(column(since, self.note, self.flipped, grow=self.flipped)))
        pages.addWidget(self.selected)
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        self.tabs.currentChanged.connect(controller.moved)
        for grid in (self.flipped, self.selected):
            grid.moved.connect(controller.moved)
            grid.activated.connect(lambda: controller.image_chosen.emit(self.grid.path_at(self.grid.current)))
        answers = [
            controller.button(name, name.capitalize(), show_key=True)
            for name in ("accept", "reject", "unsure")
        ]
        self.setLayout(column(self.tabs, pages, row(*answers, None), margin=10, grow=pages))
        self._flips: Sequence[Flip] = ()
        self.show_selection([], has_box=False)

    @property
    def grid(self) -> VerdictGrid:
        return self.selected if self.tabs.currentIndex() == SELECTED else self.flipped

    def offer_iterations(self, count: int) -> None:
        for number in range(self.since.count() - 1, count + 1):
            self.since.addItem(f"iteration {number}", number)

    def show_flips(self, flips: Sequence[Flip], effect: Effect | None) -> None:
        """`flips` may be only the first of them."""
        if flips != self._flips:
            self._flips = flips
            self.flipped.show_pairs([_pair(flip) for flip in flips], [_note(flip) for flip in flips])
        count = effect.added + effect.withdrawn + effect.decided if effect else 0
        self.tabs.setTabText(FLIPPED, f"Changed ({count:,})")
        self.flipped.empty_text = "Nothing changed." if effect else ""
        cut = f" The first {len(flips):,} are shown." if count > len(flips) else ""
        self.note.setText(
            f"{effect.added:,} new, {effect.withdrawn:,} withdrawn "
            f"and {effect.decided:,} turned by verdicts.{cut}"
            if effect and count
            else ""
        )

    def show_selection(self, pairs: Sequence[Suggestion], has_box: bool) -> None:
        notes = [", ".join(f"{view} {percent(p)}" for view, p in pair.views.items()) for pair in pairs]
        self.selected.show_pairs(pairs, notes)
        self.tabs.setTabText(SELECTED, f"Selected ({len(pairs):,})" if has_box else "Selected")
        lead = "The box holds no point." if has_box else "Select points in Plots, “View against view”."
        self.selected.empty_text = f"{lead} {KEYS}"
