import shutil


def answer_share(user, file_dialogs, share, keys, answers):
    file_dialogs(share)
    user.menu("open_share")
    user.press("Return", *keys)
    assert user.page.title.text() == f"{len(keys)} of {len(keys)} questions answered"
    file_dialogs(answers)
    user.click(user.page.save)
    user.until(lambda: not user.dialog)


def test_a_review_is_divided_answered_on_a_copy_pooled_and_settled(
    user, start, sample, tmp_path, file_dialogs
):
    user.menu("assign")
    user.type("ann, bob")
    user.dialog.questions.setValue(8)
    user.dialog.folder.field.setText(str(tmp_path / "shares"))
    user.press("Return")
    user.until(lambda: not user.dialog)

    copy = shutil.copytree(sample.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".tagfix*"))
    user = start().open(copy)
    answer_share(user, file_dialogs, tmp_path / "shares/ann.csv", "YYYY", tmp_path / "one.csv")
    answer_share(user, file_dialogs, tmp_path / "shares/bob.csv", "NNNN", tmp_path / "other.csv")

    user = start().open(sample.folder)
    for name in ("one.csv", "other.csv"):
        file_dialogs(tmp_path / name)
        user.menu("import_verdicts")
        user.until(lambda: not user.dialog or user.dialog.windowTitle() == "Imported 4 verdicts")
    user.press("Return")
    first, second = user.page.disputes
    assert user.page.votes.text().split() == ["Yes:", "ann", "·", "No:", "bob"]
    user.press("Y", "N", "Ctrl+Z")
    assert user.page.dispute == second
    assert first.tag in user.project.image(first.image).tags

    user.menu("team")
    user.until(lambda: user.page.person)
    assert user.page.shares.model().index(0, 3).data() == "4"
    assert user.page.table.model().index(0, 3).data() == "Cannot tell"
    user.click(user.page.aside)
    user.until(lambda: user.page.person.set_aside)
    assert (user.page.aside.text(), len(user.project.team.disputes())) == ("Count ann again", 0)
