import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sample_collection import TAGS
from tagfix.places import Place


@pytest.fixture
def user(start, sample):
    """Follows the first page's button."""
    user = start().open(sample.folder)
    user.until(lambda: user.page.next_step.command)
    user.click(user.page.next_step.button)
    user.until(lambda: user.page.rows.ticks)
    return user


def finished(user, press):
    """The answers that this leaves on the image on show, once the next one is there."""
    image = user.page.viewer.path
    press()
    user.until(lambda: user.page.viewer.path not in (image, None))
    return {tag: answer for path, tag, answer in user.verdicts() if path == image}


def test_keys_change_the_ticks_and_one_more_records_every_row_as_one_step(user):
    rows, first = user.page.rows, user.page.viewer.path
    expected = dict(rows.ticks.answers)
    assert sorted(expected) == list(TAGS)
    expected[rows.tags[1]] = "no" if expected[rows.tags[1]] == "yes" else "yes"
    expected |= {rows.tags[2]: "unsure", rows.tags[3]: "yes", "zebra": "yes"}
    user.press("2", "Down", "U", "Y", "T")
    user.type("zebra")
    user.press("Return")
    assert finished(user, lambda: user.press("Return")) == expected
    assert [step.label for step in user.project.history.steps()] == [f"Finish {first}"]

    second, ticks = user.page.viewer.path, dict(rows.ticks.answers)
    QApplication.sendEvent(rows, QKeyEvent(QEvent.KeyPress, Qt.Key_Return, Qt.NoModifier, autorep=True))
    assert user.page.viewer.path == second
    finished(user, lambda: user.press("Return"))
    user.press("Ctrl+Z")
    assert (user.page.viewer.path, rows.ticks.answers) == (second, ticks)
    assert {image for image, *_ in user.verdicts()} == {first}


def test_the_mouse_alone_finishes_an_image_and_rows_out_of_sight_come_first(user):
    page, rows = user.page, user.page.rows
    rows.setFixedHeight(3 * rows.cell_size().height() + 4)
    assert finished(user, lambda: user.click(page.skip)) == {}
    expected = rows.ticks.answers | {rows.tags[0]: "no" if rows.ticks.checklist.rows[0].ticked else "yes"}
    user.click(rows.viewport(), rows.box_of(0).center())
    assert page.done.text().startswith("2 more rows")
    user.click(page.done)
    assert not user.verdicts()
    assert finished(user, lambda: user.click(page.done)) == expected


def test_a_verdict_on_another_page_is_not_undone_by_old_ticks(user):
    image, tag = user.page.viewer.path, user.page.rows.tags[-1]
    page = user.page
    user.press("Ctrl+7")
    user.workspace.controller.change(lambda: user.project.edit.tags([image], add=[tag]))
    user.workspace.show_page("finish")
    user.until(lambda: page.rows.ticks)
    assert page.viewer.path != image or page.rows.ticks.answers[tag] == "yes"


def test_pointing_at_a_row_marks_its_place(user, monkeypatch):
    rows, viewer = user.page.rows, user.page.viewer
    places = {(viewer.path, rows.tags[2]): Place(0.5, 0.5, 0.25, 0.25, 0.75, 0.75)}
    monkeypatch.setattr(user.page.controller.marks, "available", True)
    monkeypatch.setattr(user.project, "locate", lambda pairs, **_: [places.get(pair) for pair in pairs])
    QTest.mouseMove(rows.viewport(), rows.box_of(2).center())
    user.until(lambda: viewer.mark)
    user.press("Down")
    assert viewer.mark is None
