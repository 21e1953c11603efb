import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

import tagfix
from harbour import AMPERSAND, CLEAR, FORGOTTEN, MARKUP, Harbour
from tagfix.learning.learned import Learned
from tagfix_app.gui.explain.why_panel import NOTHING_CHOSEN, WhyPanel
from tagfix_app.gui.places.marks import Marks
from tagfix_app.gui.widgets.thumbnails import Thumbnails


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    harbour = Harbour(tmp_path_factory.mktemp("harbour"))
    with harbour.open() as project:
        harbour.learn(project, 2)
        yield project


@pytest.fixture
def panel(qtbot, learned):
    thumbnails = Thumbnails(learned.root)
    panel = WhyPanel(learned, thumbnails, marks := Marks(learned, thumbnails))
    qtbot.addWidget(panel)
    with qtbot.waitActive(panel):
        panel.show()
    yield panel
    panel.shutdown()
    marks.shutdown()
    thumbnails.shutdown()


@pytest.fixture
def held(learned, monkeypatch):
    """Notes each question and its thread, and holds the answers back until `release` is set."""
    explain = learned.inspector.explain

    def holding(image, tag, iteration, effects, progress):
        holding.asked.append((tag, threading.current_thread()))
        while not holding.release.wait(0.01):
            progress.step("Held")
        return explain(image, tag, iteration)

    holding.asked, holding.release = [], threading.Event()
    monkeypatch.setattr(learned.inspector, "explain", holding)
    return holding


def texts(panel):
    return [label.text() for label in panel.findChildren(QLabel) if label.isVisible()]


def part(panel, name):
    return next(child for child in panel.findChildren(QWidget) if child.accessibleName() == name)


def ask(qtbot, panel, image, tag, iteration=None):
    panel.show_pair(image, tag, iteration)
    qtbot.waitUntil(lambda: {image, tag} <= set(texts(panel)))


def test_a_suggestion_shows_its_views_words_and_weights(qtbot, panel):
    assert texts(panel) == [NOTHING_CHOSEN]
    ask(qtbot, panel, FORGOTTEN, "boat", 1)
    assert any(text.startswith("+ Probably missing") for text in texts(panel))
    assert part(panel, "Each view's chance").accessibleDescription().startswith("image: ")
    assert part(panel, "Words").accessibleDescription().startswith("sail: +")
    assert "Iteration 2: +" in part(panel, "Weight over the iterations").accessibleDescription()
    assert not panel.grab().isNull()
    panel.clear()
    assert texts(panel) == [NOTHING_CHOSEN]


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("tagfix_app.gui.explain.why_panel.MANY_IMAGES", 10)


def test_a_large_collection_learns_a_tag_again_only_when_asked(qtbot, large, panel, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Learned, "scorer", property(lambda _: pytest.fail("the tag was learned again")))
        ask(qtbot, panel, FORGOTTEN, "boat")
    first = panel.explanation
    assert first.views and first.terms and first.similar_with and not first.words
    qtbot.mouseClick(panel.more, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: bool(panel.explanation and panel.explanation.words))
    assert panel.explanation.terms == first.terms
    assert not panel.more.isVisible()


def test_disagreeing_views_are_marked_in_words(qtbot, panel, learned):
    by_mark = {each.views_disagree: each for each in learned.suggestions()}
    for disagree in (True, False):
        ask(qtbot, panel, by_mark[disagree].image, by_mark[disagree].tag)
        assert ("≠ The views disagree" in texts(panel)) == disagree


def test_a_similar_image_opens_by_keyboard(qtbot, panel):
    ask(qtbot, panel, FORGOTTEN, "boat")
    panel.setFocus()
    qtbot.keyClick(panel, Qt.Key.Key_Tab)
    qtbot.keyClick(panel.focusWidget(), Qt.Key.Key_Right)
    with qtbot.waitSignal(panel.image_chosen) as chosen:
        qtbot.keyClick(panel.focusWidget(), Qt.Key.Key_Return)
    assert chosen.args == [list(panel.explanation.similar_with)[1]]


@pytest.mark.parametrize("tag", [MARKUP, AMPERSAND])
def test_tags_show_as_typed(qtbot, panel, tag):
    ask(qtbot, panel, CLEAR, tag)
    assert {label.textFormat() for label in panel.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_quick_moves_ask_once_off_the_main_thread(qtbot, panel, held):
    held.release.set()
    for tag in ("water", MARKUP, AMPERSAND):
        panel.show_pair(FORGOTTEN, tag, None)
    ask(qtbot, panel, FORGOTTEN, "boat")
    ((tag, thread),) = held.asked
    assert tag == "boat"
    assert thread is not threading.main_thread()


def test_a_stale_answer_never_arrives(qtbot, panel, held):
    panel.show_pair(FORGOTTEN, "water", None)
    qtbot.waitUntil(lambda: bool(held.asked))
    panel.show_pair(FORGOTTEN, "boat", None)
    held.release.set()
    qtbot.waitUntil(lambda: panel.explanation is not None)
    assert panel.explanation.tag == "boat"


def test_a_slow_answer_takes_the_last_one_off_and_ends_at_shutdown(qtbot, panel, held):
    held.release.set()
    ask(qtbot, panel, FORGOTTEN, "boat")
    held.release.clear()
    panel.show_pair(CLEAR, "water", None)
    qtbot.waitUntil(lambda: texts(panel) == ["Looking…"] and len(held.asked) == 2)
    panel.shutdown()
    assert not held.asked[-1][1].is_alive()


def test_an_error_becomes_a_message(qtbot, panel, learned):
    with pytest.raises(tagfix.TagfixError) as refusal:
        learned.inspector.explain(FORGOTTEN, "gone")
    panel.show_pair(FORGOTTEN, "gone", None)
    qtbot.waitUntil(lambda: texts(panel) == [str(refusal.value)])
