import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tagfix.likeness import layout


@pytest.fixture
def mapped(user, monkeypatch):
    monkeypatch.setattr(layout, "_tsne", lambda points, _: points[:, :2])  # It takes seconds to start.
    user.workspace.show_page("map")
    user.until(user.page.legend.text)
    return user


def drag(user, button, *points):
    QTest.mousePress(user.page.view, button, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(user.page.view, point)
    QTest.mouseRelease(user.page.view, button, pos=points[-1])
    user.settle()


def in_grid(page):
    return list(page.grid.images.paths())


def test_a_click_or_a_lasso_fills_the_grid_and_a_typed_tag_reaches_all_of_it(mapped):
    page, view = mapped.page, mapped.page.view
    paths, groups = np.array(page.map.images.paths()), page.map.groups
    mapped.click(view, QPoint(*view.pixels(np.array([7]))[0].round().astype(int).tolist()))
    assert in_grid(page) == paths[groups == groups[7]].tolist()
    mapped.press("]")
    assert in_grid(page) == paths[groups == (groups[7] + 1) % (groups.max() + 1)].tolist()

    view.setFixedSize(view.size())
    view.zoom_by(1.5)
    before = view.pixels(np.arange(len(paths)))
    drag(mapped, Qt.RightButton, QPoint(50, 50), QPoint(80, 60))
    x, y = view.pixels(np.arange(len(paths))).T
    assert np.allclose((x - 30, y - 10), before.T, atol=0.01)
    drag(mapped, Qt.LeftButton, *(QPoint(*each) for each in [(40, 40), (200, 40), (200, 300), (40, 300)]))
    inside = paths[(x >= 40) & (x < 200) & (y >= 40) & (y < 300)].tolist()
    assert len(inside) > 5
    assert in_grid(page) == inside
    mapped.press("T")
    mapped.type("corner")
    mapped.press("Return")
    assert sorted(mapped.project.images(tag="corner").paths()) == sorted(inside)
    mapped.until(lambda: page.colors.findText("corner") > 0)
    assert in_grid(page) == inside


def test_the_colours_follow_a_tag_and_the_points_follow_the_query(mapped):
    page = mapped.page
    page.colors.setCurrentText("cat")
    page.colors.activated.emit(page.colors.currentIndex())
    mapped.until(lambda: "missing" in page.legend.text())
    mapped.workspace.controller.query_chosen.emit("cat")
    mapped.until(lambda: len(page.view.rows) == mapped.counts()["cat"])
    mapped.press("]")
    assert in_grid(page)
    assert all("cat" in image.tags for image in page.grid.images)


def test_a_tags_cards_can_stand_by_likeness(user):
    user.choose_tag("cat")
    user.click(user.page.by_likeness)
    user.until(lambda: not user.dialog)
    order = list(user.project.images(order="similar").paths())
    for key in ("1", "3"):
        user.press(key)
        grid = user.page.grid
        places = [order.index(grid.path_at(place)) for place in range(grid.divider or grid.count)]
        assert len(places) > 2
        assert places == sorted(places)
