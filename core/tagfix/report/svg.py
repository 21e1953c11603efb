"""Plots as inline SVG. Colours come from the page's style sheet, by class."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

WIDTH, HEIGHT = 420, 250
LEFT, RIGHT, TOP, BOTTOM = 60, 16, 12, 44
SHAPES = {"up": "m0-5l5 9h-10z", "down": "m0 5l5-9h-10z", "dot": "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0"}


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def round_steps(top: float, most: int) -> list[float]:
    """0 and at most so many whole, round steps, of which the last reaches `top`."""
    top = max(top, most)
    power = 10 ** math.floor(math.log10(top / most))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * most >= top)
    return [step * place for place in range(math.ceil(top / step) + 1)]


class Plot:
    def __init__(self, across: Axis, up: Axis) -> None:
        self._across, self._up = across, up
        self._parts = [f'<path class="grid" d="M{LEFT} {self._y(y)}H{WIDTH - RIGHT}"/>' for y, _ in up.ticks]
        for y, text in up.ticks:
            self._text(LEFT - 6, self._y(y) + 4, text, 'class="end"')
        for x, text in across.ticks:
            self._text(self._x(x), HEIGHT - BOTTOM + 17, text)
        self._text((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 6, across.name)
        self._text(-(TOP + HEIGHT - BOTTOM) / 2, 12, up.name, 'transform="rotate(-90)"')

    def bar(self, x: float, width: float, top: float, style: str, hint: str) -> None:
        left, right, bottom = self._x(x - width / 2), self._x(x + width / 2), self._y(self._up.low)
        outline = f"M{left} {bottom}V{self._y(top)}H{right}V{bottom}z"
        self._parts.append(f'<path class="{style}" d="{outline}"><title>{escape(hint)}</title></path>')

    def line(self, points: Iterable[tuple[float, float]], style: str) -> None:
        corners = " ".join(f"{self._x(x)},{self._y(y)}" for x, y in points)
        self._parts.append(f'<polyline class="{style}" points="{corners}"/>')

    def marks(self, points: Iterable[tuple[float, float]], shape: str, style: str) -> None:
        outlines = "".join(f"M{self._x(x)} {self._y(y)}{SHAPES[shape]}" for x, y in points)
        self._parts.append(f'<path class="{style}" d="{outlines}"/>')

    def note(self, x: float, y: float, text: str) -> None:
        self._text(self._x(x), self._y(y) - 4, text)

    def svg(self, title: str) -> str:
        return (
            f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(title)}">'
            f"{''.join(self._parts)}</svg>"
        )

    def _text(self, x: float, y: float, text: str, attributes: str = "") -> None:
        self._parts.append(f'<text x="{x:g}" y="{y:g}" {attributes}>{escape(text)}</text>')

    def _x(self, value: float) -> float:
        return round(LEFT + self._across.share(value) * (WIDTH - LEFT - RIGHT), 1)

    def _y(self, value: float) -> float:
        return round(HEIGHT - BOTTOM - self._up.share(value) * (HEIGHT - TOP - BOTTOM), 1)
