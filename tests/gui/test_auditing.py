from PySide6.QtWidgets import QLabel


def answer(user, sample, count):
    for _ in range(count):
        asked = user.page.questions.questions[user.page.questions.place]
        user.press("Y" if asked.tag in sample.truth[asked.image] else "N")


def test_an_audit_is_answered_blind_paused_and_shown_in_the_status(start, user, sample):
    user.press("Ctrl+U")
    user.page.results.count.setValue(12)
    user.press("Return")
    user.until(lambda: not user.dialog and user.page.questions.isVisible())
    assert not [
        each for each in user.workspace.findChildren(QLabel) if each.isVisible() and "%" in each.text()
    ]
    user.press("Right")
    assert user.page.questions.place == 0
    answer(user, sample, 5)
    user.press("Ctrl+Z")
    assert user.page.questions.place == 4

    user = start().open(sample.folder)
    user.press("Ctrl+U")
    user.until(lambda: user.page.results.resume.hasFocus())
    user.press("Return")
    answer(user, sample, 8)
    user.until(lambda: user.page.results.more.hasFocus())
    (audit,) = user.project.audits()
    assert (audit.answered, user.page.results.recall.figure.text()) == (12, audit.recall.in_percent)
    user.press("Ctrl+I")
    user.until(lambda: user.page.status)
    assert user.page.audit.text() == str(audit)
    assert user.page.step.text() == "Review"


def test_a_spot_check_comes_before_the_rest_is_accepted_unseen(user):
    user.menu("status")
    count = len(user.project.suggestions(min_probability=0.6))
    user.press("Ctrl+B")
    user.type("60")
    user.tab_to(user.dialog.check_button)
    user.press("Space", "R", "A", "End", "Shift+A")
    assert user.dialog.measured.text().startswith("1 of 20 cards wrong: 5% mistakes")
    user.press("Return", "Return")
    status = user.project.status()
    assert (sum(status.seen), status.seen.kept, sum(status.unseen)) == (20, 1, count - 20)


def test_one_key_shows_what_was_learned_and_the_gallery_takes_verdicts(user):
    user.press("F6")
    user.until(lambda: user.page.inspector and not user.page.inspector.busy)
    first, second, *_ = user.project.inspector.flipped(0, 1)
    user.press("Y", "N")
    assert user.verdicts() == [(first.image, first.tag, "yes"), (second.image, second.tag, "no")]
    assert user.page.inspector.gallery.flipped.current == 2
