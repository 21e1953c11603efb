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
    answer(user, sample, 7)
    asked = user.page.questions.questions[11]
    user.press("N" if asked.tag in user.project.image(asked.image).tags else "Y")
    assert user.page.questions.position.text().startswith("Second look 1 of")
    answer(user, sample, user.project.audits()[0].remaining)
    user.until(lambda: user.page.results.more.hasFocus())
    (audit,) = user.project.audits()
    assert (audit.answered, user.page.results.recall.figure.text()) == (12, audit.recall.in_percent)
    user.press("Ctrl+I")
    user.until(lambda: user.page.status)
    assert user.page.audit.text() == str(audit)
    assert user.page.headline.text() == "The errors left have not been counted"


def test_the_status_and_the_list_of_tags_show_one_count(user, sample):
    audit = user.project.start_audit(60, seed=0)
    user.page.controller.review(
        [each.verdict("yes" if each.tag in sample.truth[each.image] else "no") for each in audit.questions]
    )
    user.menu("status")
    user.until(lambda: user.page.status)
    count = user.page.headline.text().removesuffix(" left")
    user.menu("by_tag")
    user.until(lambda: user.page.tags.rows.look(0)[0].startswith(f"{count} · "))
    assert "error" not in user.page.tags.rows.look(1)[0]
