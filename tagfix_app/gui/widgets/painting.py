"""Strokes that the cards and the rows share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPixmap, QPixmapCache

import tagfix
from tagfix_app.gui import theme

LEFT = Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignRight
CENTRE = Qt.AlignmentFlag.AlignHCenter
SMALL = 0.8
BAR_HEIGHT = 4
SHORT_NAMES = {"image": "img", "neighbours": "nbr", "text": "txt"}


def write(
    painter: QPainter,
    box: QRect,
    text: str,
    color: QColor,
    align: Qt.AlignmentFlag = LEFT,
    bold: bool = False,
    scale: float = 1,
) -> int:
    """One line, cut to fit. Returns its width."""
    usual = painter.font()
    font = QFont(usual)
    font.setBold(bold)
    font.setPointSizeF(usual.pointSizeF() * scale)
    painter.setFont(font)
    painter.setPen(color)
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    width = painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter, text).width()
    painter.setFont(usual)
    return width


def fill(painter: QPainter, box: QRect | QRectF, color: QColor, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(box, radius, radius)


def badge(painter: QPainter, within: QRect, text: str, color: QColor) -> None:
    """In the top left corner."""
    bold = QFont(painter.font())
    bold.setBold(True)
    size = QFontMetrics(bold).size(0, text) + QSize(18, 6)
    box = QRect(within.topLeft() + QPoint(4, 4), size).intersected(within)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    fill(painter, box, color, box.height() / 2)
    write(painter, box, text, theme.colors().on_accent, CENTRE, bold=True)


def view_bars(painter: QPainter, box: QRect, views: Sequence[str], chances: Mapping[str, float]) -> None:
    """A named bar for each view that has a chance that the tag is there, as long as that chance."""
    colors, left, top, views = theme.colors(), box.left(), box.top(), [v for v in views if v in chances]
    width = (box.width() + 4) / max(len(views), 1)
    painter.drawPixmap(left, top, _empty_bars(painter, box.size(), views))
    for column, view in enumerate(views):
        bar = QRectF(left + column * width, top, max(3, (width - 4) * chances[view]), BAR_HEIGHT)
        fill(painter, bar, colors.add if chances[view] >= 0.5 else colors.remove, 2)


def _empty_bars(model: QPainter, size: QSize, views: Sequence[str]) -> QPixmap:
    """The tracks and the names. Nearly every card has the same, and they are half of its strokes."""
    colors, ratio = theme.colors(), model.device().devicePixelRatio()
    key = repr(("bars", views, size.toTuple(), ratio, model.font().key(), colors.muted.rgb()))
    if QPixmapCache.find(key, picture := QPixmap()):
        return picture
    picture = QPixmap((size + QSize(4, 0)) * ratio)
    picture.setDevicePixelRatio(ratio)
    picture.fill(Qt.GlobalColor.transparent)
    width = (size.width() + 4) / max(len(views), 1)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(model.font())
        length = painter.fontMetrics().horizontalAdvance
        for column, view in enumerate(views):
            fill(painter, QRectF(column * width, 0, width - 4, BAR_HEIGHT), colors.line, 2)
            box = QRect(round(column * width), BAR_HEIGHT, round(width) - 1, size.height() - BAR_HEIGHT)
            names = view, SHORT_NAMES.get(view, view[:3]), view[:2]
            fitting = (name for name in names if length(name) * SMALL < box.width() - 1)
            write(painter, box, next(fitting, view[:1]), colors.muted, scale=SMALL)
    QPixmapCache.insert(key, picture)
    return picture


def action_color(pair: tagfix.Suggestion) -> QColor:
    return theme.colors().add if pair.action == "add" else theme.colors().remove


def outcome_color(pair: tagfix.Suggestion) -> QColor:
    others = theme.colors().muted if pair.state == "rejected" else theme.colors().warning
    return action_color(pair) if pair.state == "accepted" else others
