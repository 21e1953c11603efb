from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


def test_each_card_takes_a_yes_or_a_no_and_stays_under_the_mouse(user):
    grid = user.page.grid
    last = next(p for p in reversed(grid.on_screen()) if grid.box_of(p).bottom() < grid.viewport().height())
    first, other, box = grid.queue[0], grid.queue[last], grid.box_of(last)
    for place, answer in [(0, "no"), (last, "yes"), (last, "yes")]:
        user.click(grid.viewport(), grid.buttons_of(grid.box_of(place))[answer].center())
    assert user.verdicts() == [(first.image, first.tag, "no"), (other.image, other.tag, "yes")]
    assert (grid.box_of(last), len(user.project.history.steps())) == (box, 2)
    user.click(user.button("Accept up to here"))
    assert [grid.queue[place].state for place in range(last + 2)] == [
        "rejected",
        *["accepted"] * last,
        "open",
    ]


def test_a_key_acts_on_the_selected_card_after_a_click_on_a_tag(user):
    rows = user.page.tags.rows
    user.click(rows.viewport(), rows.box_of(2).center())
    pair = user.page.pair()
    user.press("Y")
    assert user.verdicts() == [(pair.image, rows.names[2], "yes")]


def test_a_resting_mouse_shows_a_larger_picture_beside_the_card(user):
    grid = user.page.grid
    point = grid.box_of(1).topLeft() + QPoint(30, 30)
    QApplication.sendEvent(grid.viewport(), QHelpEvent(QEvent.ToolTip, point, grid.mapToGlobal(point)))
    assert (grid.hover.isVisible(), grid.hover.viewer.path) == (True, grid.path_at(1))
    assert grid.hover.viewer.height() > 2 * grid.cell_size().width()
    assert not grid.hover.geometry().contains(grid.mapToGlobal(point))
    QTest.mouseMove(grid.viewport(), grid.box_of(0).center())
    user.until(lambda: not grid.hover.isVisible())


def test_few_cards_grow_to_fill_the_grid(user):
    user.press("Ctrl+7")
    grid = user.page.grid
    usual = grid.cell_size().width()
    user.workspace.filters.show_query("file:/00")
    assert 1 < grid.count <= 10
    assert grid.cell_size().width() > usual
    assert grid.verticalScrollBar().maximum() == 0
