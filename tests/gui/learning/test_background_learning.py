import pytest

import tagfix
from gui.driving import HeldRun


@pytest.fixture
def held(user, monkeypatch):
    return HeldRun(user.project, monkeypatch)


def test_new_results_wait_and_no_verdict_is_lost(user, held):
    user.press("A", "Ctrl+L")
    user.until(held.began.is_set)
    queue = user.page.grid.queue
    user.press("R", "A")
    given = user.verdicts()
    held.release.set()
    user.until_idle()
    assert (len(user.project.iterations), user.session.iteration) == (2, 1)
    assert (user.page.grid.queue, user.page.grid.current) == (queue, 3)
    assert user.workspace.bar.results.isVisible()
    user.press("F5")
    assert (user.session.iteration, len(given), user.verdicts()) == (2, 3, given)
    grid = user.page.grid
    assert not {grid.path_at(place) for place in range(grid.count)} & {image for image, *_ in given}


def test_the_reviewed_tags_are_relearned_after_enough_verdicts(user, held):
    held.release.set()
    user.window.preferences.relearn_after = 3
    user.press("A", "A", "U")
    assert not held.arguments
    user.press("R")
    user.until(lambda: user.session.waiting_iteration)
    assert held.arguments == [{"tags": [user.page.tags.tag]}]


def test_a_run_can_be_stopped(user, held):
    user.press("A", "Ctrl+R")
    user.until(held.began.is_set)
    user.press("Ctrl+.")
    user.until_idle()
    assert len(user.project.iterations) == 1
    assert user.session.unlearned_tags == {user.page.tags.tag}


def test_closing_during_a_run_keeps_the_verdicts_and_frees_the_project(user, held, sample):
    user.press("Ctrl+L")
    user.until(held.began.is_set)
    user.press("A", "Ctrl+Q", "Return")
    with sample.open() as project:
        assert (len(project.history.verdicts()), len(project.iterations)) == (1, 1)


@pytest.mark.parametrize("error", [tagfix.TagfixError("x.npz: is damaged"), ZeroDivisionError("by zero")])
def test_an_error_in_the_worker_is_a_message_and_the_review_goes_on(user, monkeypatch, caplog, error):
    def fail(**_):
        raise error

    monkeypatch.setattr(user.project, "run", fail)
    user.press("Ctrl+L")
    user.until(user.workspace.notice.isVisible)
    assert str(error) in user.workspace.notice.message.text()
    assert ("ZeroDivisionError" in caplog.text) == isinstance(error, ZeroDivisionError)
    user.press("A", "Esc")
    assert len(user.verdicts()) == 1
    assert not user.workspace.notice.isVisible()


def test_a_verdict_that_cannot_be_saved_does_not_look_saved(user, monkeypatch):
    def fail(_):
        raise tagfix.TagfixError("the disk is full")

    monkeypatch.setattr(user.project, "review", fail)
    user.press("A")
    assert (user.page.grid.current, user.page.pair().state) == (0, "open")
    assert user.workspace.notice.message.text() == "The disk is full"
