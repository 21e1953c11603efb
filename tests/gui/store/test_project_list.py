import shutil

import tagfix
from sidecar_collection import draw, make_sidecars


def decided(folder, **how):
    with tagfix.open(make_sidecars(folder, {"a": "dog", "b": "cat"}), **how) as project:
        project.edit.tags(add=["pet"])
    return folder


def test_the_start_page_lists_the_projects_and_deletes_one(start, tmp_path, monkeypatch):
    monkeypatch.setenv("TAGFIX_PROJECTS", str(tmp_path / "home"))
    shutil.rmtree(decided(tmp_path / "gone"))
    decided(tmp_path / "there")
    user = start()
    projects = user.window.start.projects
    user.until(lambda: projects.isVisible())
    assert [each.gone for each in projects.projects] == [True, False]
    projects.delete.click()
    user.dialog.confirm_button.click()
    user.until(lambda: len(projects.projects) == 1)
    projects.table.setFocus()
    user.press("Return")
    user.until(lambda: user.workspace)
    assert user.project.root == tmp_path / "there"


def test_an_old_project_is_moved_from_the_menu(start, tmp_path):
    user = start().open(folder := decided(tmp_path / "old", project=tmp_path / "old/.tagfix/sidecar"))
    assert "Move the project" in user.workspace.notice.message.text()
    user.menu("move_project")
    user.until(lambda: user.workspace)
    assert not (folder / ".tagfix").exists()
    assert user.project.image("a.png").tags == ("dog", "pet")


def test_doubtful_pictures_are_answered_one_by_one(start, tmp_path):
    folder = decided(tmp_path / "in")
    draw(folder / "a.png", 98)
    draw(folder / "b.png", 99)
    user = start().open(folder)
    user.until(user.project.doubtful_pictures)
    user.menu("doubts")
    user.dialog.same.click()
    user.dialog.another.click()
    assert not user.dialog.same.isEnabled()
    assert [image.tags for image in user.project.images()] == [("dog", "pet"), ("cat",)]
