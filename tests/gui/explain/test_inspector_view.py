import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QWidget

from harbour import MARKUP, OWN_VIEW, Harbour
from tagfix_app.gui import theme
from tagfix_app.gui.explain.gallery import SELECTED
from tagfix_app.gui.explain.inspector_view import NO_ITERATION, PLOTS, InspectorPage
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.shell.preferences import Preferences
from tagfix_app.gui.shell.session import Session
from tagfix_app.gui.widgets.tasks import Task

Key = Qt.Key


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    harbour = Harbour(tmp_path_factory.mktemp("harbour"))
    with harbour.open() as project:
        for _ in range(3):
            harbour.answer(project, project.suggestions(order="informative", min_probability=0.01, limit=15))
            harbour.learn(project, views=("image", OWN_VIEW))
        yield project


@pytest.fixture
def open_page(qtbot):
    opened, owner = [], QWidget()

    def open_page(project):
        controller = Controller(Session(project), Preferences(), owner, show_page=lambda name: None)
        page = InspectorPage(controller)
        page.controller = controller
        page.tabs.setCurrentIndex(PLOTS)
        opened.extend([page, controller.thumbnails, *page.findChildren(Task)])
        qtbot.addWidget(page)
        page.resize(1280, 620)
        with qtbot.waitActive(page):
            page.show()
        qtbot.waitUntil(lambda: not page.busy)
        return page

    yield open_page
    for each in opened:
        each.shutdown()


@pytest.fixture
def page(open_page, learned):
    return open_page(learned)


def press(qtbot, page, widget, *keys, modifier=Qt.KeyboardModifier.NoModifier):
    widget.setFocus()
    for key in keys:
        qtbot.keyClick(QApplication.focusWidget(), key, modifier)
    qtbot.waitUntil(lambda: not page.busy)


def shown(pictures):
    return [pictures.path_at(place) for place in range(pictures.count)]


def pixel(card, x, y):
    return card.plot.mapFromScene(card.plot.getViewBox().mapViewToScene(QPointF(x, y)))


def test_scrubbing_shows_each_iterations_figures_and_flips(qtbot, page, learned):
    assert page.timeline.value() == 3
    for number in (2, 1):
        press(qtbot, page, page.timeline, Key.Key_Left)
        count = page.gallery.flipped.count
        assert page.flips.summary.text() == f"{count} in iteration {number}"
        assert (page.gallery.tabs.tabText(0), page.story.current) == (f"Changed ({count})", number - 1)
        assert shown(page.gallery.flipped) == [f.image for f in learned.inspector.flipped(number - 1, number)]
    assert shown(page.gallery.flipped)
    assert " of 30 agreed" in page.agreement.summary.text()


def test_a_click_on_a_bar_goes_to_its_iteration(qtbot, page):
    qtbot.mouseClick(page.flips.plot.viewport(), Qt.MouseButton.LeftButton, pos=pixel(page.flips, 1, 5))
    assert page.timeline.value() == 1


def test_any_two_iterations_can_be_compared_and_an_image_opened(qtbot, page, learned):
    press(qtbot, page, page.gallery.since, Key.Key_End)
    assert not shown(page.gallery.flipped)
    press(qtbot, page, page.gallery.since, Key.Key_Home, Key.Key_Down)
    flips = learned.inspector.flipped(0, 3)
    assert shown(page.gallery.flipped) == [flip.image for flip in flips]
    with qtbot.waitSignal(page.controller.image_chosen) as chosen:
        press(qtbot, page, page.gallery.since, Key.Key_Tab, Key.Key_Right, Key.Key_Return)
    assert chosen.args == [flips[1].image]


def test_a_typed_tag_narrows_every_plot(qtbot, page, learned):
    press(qtbot, page, page.timeline, Key.Key_Home)
    page.tag.lineEdit().selectAll()
    qtbot.keyClicks(page.tag, "x</")
    page.tag.completer().popup().hide()
    qtbot.keyClick(page.tag, Key.Key_Return)
    qtbot.waitUntil(lambda: not page.busy)
    assert page.flips.summary.text() == f"{learned.inspector.timeline(MARKUP)[0].flips} in iteration 1"
    assert {page.gallery.flipped.queue[place].tag for place in range(page.gallery.flipped.count)} == {MARKUP}
    qtbot.keyClicks(page.tag, "no such tag")
    qtbot.keyClick(page.tag, Key.Key_Return)
    assert page.tag.currentText() == MARKUP


def test_the_keyboard_selects_points(qtbot, page, learned):
    press(qtbot, page, page.scatter, *[Key.Key_Right] * 6, *[Key.Key_Up] * 5)
    press(qtbot, page, page.scatter, Key.Key_Down, modifier=Qt.KeyboardModifier.ShiftModifier)
    sample = [each for each in learned.inspector.sample() if "text" in each.views]
    inside = [each for each in sample if each.views["image"] >= 0.5 and 0.5 <= each.views["text"] <= 0.95]
    assert inside
    assert sorted(shown(page.gallery.selected)) == sorted(each.image for each in inside)
    assert page.gallery.tabs.currentIndex() == SELECTED
    press(qtbot, page, page.scatter, Key.Key_Escape)
    assert not shown(page.gallery.selected)


def test_a_drag_selects_points(qtbot, page):
    viewport = page.scatter.plot.viewport()
    qtbot.mousePress(viewport, Qt.MouseButton.LeftButton, pos=pixel(page.scatter, 0.5, 0.5))
    for place in (0.3, 0):
        qtbot.wait(20)  # pyqtgraph drops mouse moves that come faster.
        qtbot.mouseMove(viewport, pixel(page.scatter, place, place))
    qtbot.mouseRelease(viewport, Qt.MouseButton.LeftButton, pos=pixel(page.scatter, 0, 0))
    assert shown(page.gallery.selected) == [each.image for each in page.scatter.selection] != []
    assert max(max(each.views["image"], each.views["text"]) for each in page.scatter.selection) < 0.51


def test_a_views_name_shows_as_typed_on_its_axis(qtbot, page):
    press(qtbot, page, page.scatter.up, Key.Key_Down)
    assert page.scatter.plot.getAxis("left").label.toPlainText().strip() == OWN_VIEW


def test_tab_reaches_every_control_and_each_has_a_name(qtbot, page):
    page.tag.setFocus()
    names = []
    for _ in range(8):
        names.append(QApplication.focusWidget().accessibleName())
        qtbot.keyClick(QApplication.focusWidget(), Key.Key_Tab)
    assert all(names)
    assert len(set(names)) == 8
    assert page.minimumSizeHint().width() < 1100
    assert page.minimumSizeHint().height() < 560


def test_the_plots_follow_the_theme(qtbot, page):
    for name, colors in (("dark", theme.DARK), ("light", theme.LIGHT)):
        theme.apply(name)
        qtbot.wait(1)
        for card in (page.flips, page.noise, page.histogram, page.scatter, page.agreement):
            assert card.plot.grab().toImage().pixelColor(1, 1) == colors.panel


def test_the_page_waits_for_iterations_and_follows_them(qtbot, open_page, tmp_path):
    harbour = Harbour(tmp_path)
    with harbour.open() as project:
        page = open_page(project)
        assert (page.message.isVisible(), page.message.text()) == (True, NO_ITERATION)
        harbour.learn(project, 2)
        page.refresh()
        qtbot.waitUntil(lambda: not page.busy)
        assert page.timeline.value() == 2
        assert page.agreement.message.isVisible()

        press(qtbot, page, page.timeline, Key.Key_Left)
        press(qtbot, page, page.tag, Key.Key_Down)
        project.vocabulary.delete(page.tag.currentData())
        harbour.learn(project)
        page.refresh()
        qtbot.waitUntil(lambda: not page.busy)
        assert (page.timeline.value(), page.timeline.maximum(), page.tag.currentData()) == (1, 3, None)


def test_a_damaged_iteration_becomes_a_message(qtbot, open_page, tmp_path):
    harbour = Harbour(tmp_path)
    with harbour.open() as project:
        harbour.learn(project, 2)
    for file in project.folder.glob("iterations/1.*"):
        file.unlink()
    with harbour.open() as project:
        page = open_page(project)
        press(qtbot, page, page.timeline, Key.Key_Home)
    assert page.story.describe(0) == "Its files are gone."
    assert "damaged or missing" in page.failure.text()
