"""What the colours of the map's points say."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtGui import QColor

from tagfix_app.gui import theme

if TYPE_CHECKING:
    from tagfix.likeness import CollectionMap

LIKELY = 0.5
DOUBT_LEVELS = {"fewer than ½ error expected": 0, "½ to 1": 0.5, "1 to 2": 1, "2 or more": 2}
GOLDEN_TURN = 0.382
"""Hues this far apart stay distinct for any number of them."""


class Coloring(NamedTuple):
    kinds: np.ndarray
    """Each point's place in `colors`. Later kinds are drawn on top."""
    colors: list[QColor]
    names: list[str]
    """Of the first colours."""

    @property
    def legend(self) -> str:
        """As rich text."""
        entries = zip(self.colors, self.names, strict=False)
        return " &nbsp; ".join(
            f"<span style='color: {color.name()}'>●</span>&nbsp;{html.escape(name).replace(' ', '&nbsp;')}"
            for color, name in entries
        )


def by_group(shown: CollectionMap) -> Coloring:
    return Coloring(shown.groups, _hues(int(shown.groups.max(initial=0)) + 1), [])


def by_tag(shown: CollectionMap, tag: str) -> Coloring:
    colors, tagged, doubted = theme.colors(), shown.tagged(tag), shown.errors(tag) >= LIKELY
    names = ["not tagged", "tagged", "+ probably missing", "− probably wrong"]
    return Coloring(tagged + 2 * doubted, [_faint(), colors.accent, colors.add, colors.remove], names)


def by_doubt(shown: CollectionMap) -> Coloring:
    colors = [_faint(), *map(QColor, ("#e9b949", "#e8712b", "#c2185b"))]
    return Coloring(np.digitize(shown.errors(), [*DOUBT_LEVELS.values()][1:]), colors, list(DOUBT_LEVELS))


def by_split(shown: CollectionMap) -> Coloring:
    """The smaller splits lie on top."""
    splits = dict(sorted(shown.splits().items(), key=lambda split: -split[1].sum()))
    kinds = np.stack([np.zeros(len(shown.groups), bool), *splits.values()]).argmax(axis=0)
    return Coloring(kinds, [_faint(), *_hues(len(splits))], ["no split", *splits])


def _hues(count: int) -> list[QColor]:
    return [QColor.fromHslF((0.6 + number * GOLDEN_TURN) % 1, 0.6, 0.55) for number in range(count)]


def _faint() -> QColor:
    return QColor("#c3c8d1" if theme.colors() is theme.LIGHT else "#4d5561")
