import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

import tagfix
from gui.driving import HeldRun
from sample_collection import make_sample, pairs
from tagfix.demo import Demo


@pytest.fixture
def fresh(tmp_path):
    return make_sample(tmp_path / "fresh")


def test_from_opening_to_the_export(start, fresh, file_dialogs):
    user = start()
    file_dialogs(fresh.folder)
    user.press("Return")
    user.until(lambda: user.workspace)
    assert [figure.text() for figure in user.page.figures[:2]] == ["160", "5"]
    user.until(lambda: "minute" in user.page.next_step.reason.text())
    user.menu("advanced")
    advanced = user.page
    file_dialogs(fresh.features.rename(fresh.folder / "image.npz"))
    user.tab_to(advanced.form.views.add)
    user.press("Space")
    user.until(lambda: "ready" in advanced.estimate.text())
    user.tab_to(advanced.form.mode)
    user.press("Down", "Ctrl+L")
    user.until(lambda: user.session.iteration and user.page.next_step.command)
    user.press("Ctrl+2")
    assert user.project.settings.mode == "missing"
    pair = user.page.pair()
    user.press("A", "R", "Ctrl+E")
    user.until(lambda: user.dialog.plan)
    user.press("Return")
    user.until(lambda: not user.dialog)
    exported = fresh.on_disk(fresh.folder / "metadata-fixed.jsonl")
    assert pairs(exported) ^ pairs(fresh.given) == {(pair.image, pair.tag)}
    assert fresh.on_disk() == fresh.given


def test_tags_are_browsed_and_reviewed_during_the_first_run(start, fresh, monkeypatch):
    with fresh.open() as project, pytest.raises(tagfix.Cancelled):
        (stopped := tagfix.Progress()).cancel()
        fresh.learn(project, progress=stopped)
    user = start().open(fresh.folder)
    held = HeldRun(user.project, monkeypatch)
    user.press("Return")
    user.until(held.began.is_set)
    assert user.page.next_step.title.text() == "Learning…"
    user.press("Ctrl+2", "N")
    held.release.set()
    user.until_idle()
    assert (user.page.list_name, user.page.grid.current, len(user.verdicts())) == ("tagged", 1, 1)
    user.press("1")
    assert "F5" in user.page.grid.empty_text
    user.press("F5")
    assert user.page.pair().action == "add"


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")
def test_a_dropped_folder_opens_and_is_recent_next_time(start, fresh):
    user, dropped = start(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(fresh.folder)])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPoint(5, 5), Qt.CopyAction, dropped, Qt.LeftButton, Qt.NoModifier)
        QApplication.sendEvent(user.window, event)
    user.until(lambda: user.workspace)
    user = start()
    user.press("Return")
    user.until(lambda: user.workspace)
    assert user.project.source == fresh.metadata
    user.press("Ctrl+W")
    fresh.open().close()
    assert user.window.start.isVisible()


def test_the_demo_opens_and_says_what_it_found(start, sample, monkeypatch):
    monkeypatch.setattr("tagfix_app.gui.shell.window.default_demo_folder", lambda: sample.folder)
    monkeypatch.setattr(tagfix, "run_demo", lambda folder, progress: Demo(folder, 240, 9, 7, 1))
    user = start()
    user.tab_to(user.window.start.buttons["demo"])
    user.press("Space")
    user.until(lambda: user.workspace)
    assert user.workspace.notice.message.text().startswith("Found 7 of the 9")


def test_what_cannot_be_opened_is_explained(start, tmp_path):
    (tmp_path / "empty").mkdir()
    user = start().open(tmp_path / "empty")
    assert str(tmp_path / "empty") in user.window.start.problem.text()
    assert user.workspace is None


def test_a_project_in_use_is_explained(start, fresh):
    with fresh.open():
        user = start().open(fresh.folder)
    assert "another tagfix" in user.window.start.problem.text().lower()


def test_an_ambiguous_table_becomes_a_choice(start, fresh):
    (table := fresh.folder / "list.csv").write_text("image,first,second\na/000.png,red,round\n", "utf-8")
    user = start().open(table)
    assert user.dialog.windowTitle() == "Choose the tags column"
    user.press("End", "Return")
    user.until(lambda: user.workspace)
    assert user.counts() == {"round": 1}


def test_read_options_and_a_project_elsewhere(start, fresh, tmp_path):
    (table := fresh.folder / "list.csv").write_bytes("image,tags\na/000.png,café+thé\n".encode("cp850"))
    user = start()
    user.menu("open_with_options")
    dialog = user.dialog
    for field, text in [
        (dialog.collection, table),
        (dialog.project, tmp_path / "elsewhere"),
        (dialog.fields["separator"], "+"),
        (dialog.fields["encoding"], "cp850"),
    ]:
        user.tab_to(field)
        user.type(str(text))
    user.press("Return")
    user.until(lambda: user.workspace)
    assert (user.counts(), user.project.folder) == ({"café": 1, "thé": 1}, tmp_path / "elsewhere")
    assert not (fresh.folder / ".tagfix").exists()
    user.menu("open_with_options")
    user.tab_to(user.dialog.fields["separator"])
    user.press("Backspace")
    user.press("Return")
    user.until(lambda: user.workspace)
    assert (user.counts(), user.project.options.encoding) == ({"café+thé": 1}, "cp850")


def test_what_was_not_read_is_listed(start, fresh):
    (fresh.folder / "a/000.png").unlink()
    user = start().open(fresh.folder)
    assert user.page.problems.isVisible()
    assert "a/000.png" in str(user.project.problems)
    assert user.page.problems.model().rowCount() == len(user.project.problems)


def test_a_pair_that_another_program_changed_is_flagged(user, start, sample):
    user.press("R")
    [(image, tag, _)] = user.verdicts()
    user.press("Ctrl+W")
    sample.save(sample.given | {image: [*sample.given[image], tag]})
    user = start().open(sample.folder)
    user.until(user.workspace.notice.isVisible)
    user.until_idle()
    user.menu("flagged")
    assert (user.page.pair().image, user.page.pair().state) == (image, "flagged")
    user.press("N")
    assert tag not in user.project.image(image).tags


def test_a_collection_without_tags_gets_its_first(start, fresh):
    fresh.save({path: [] for path in fresh.given})
    user = start().open(fresh.folder)
    user.press("Ctrl+2")
    assert "no tags yet" in user.page.grid.empty_text
    user.press("Ctrl+3", "T")
    user.type("owl")
    user.press("Return", "Ctrl+2")
    assert user.page.tags.rows.names == [None, "owl"]
