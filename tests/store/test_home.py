"""Where a project is kept, and how its collection finds it again."""

import os
import shutil
import stat
import sys

import pytest

import tagfix
from sidecar_collection import make_sidecars, texts
from tagfix import TagfixError, Verdict
from tagfix.store.home import records

GIVEN = {"a": "dog", "b": "cat"}
DECIDED = {"a": "dog, puppy", "b": "cat"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGFIX_PROJECTS", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def photos(tmp_path):
    with tagfix.open(make_sidecars(tmp_path / "photos", GIVEN)) as project:
        project.review([Verdict("a.png", "puppy", "yes", reviewer="ann")])
    return tmp_path / "photos"


@pytest.fixture
def no_writing(monkeypatch):
    """Permissions would not stop root."""

    def refuse(collection, content):
        raise PermissionError(13, "Read-only file system")

    monkeypatch.setattr(records, "write_id_file", refuse)


def shown(folder, **how):
    with tagfix.open(folder, **how) as project:
        return {image.path[0]: ", ".join(image.tags) for image in project.images()}


def test_the_collection_gets_only_an_id_and_the_user_is_told_where_the_project_is(tmp_path, home):
    folder = make_sidecars(tmp_path / "photos", GIVEN)
    before = set(folder.iterdir())
    shown(folder, read_only=True)
    assert set(folder.iterdir()) == before and not home.exists()
    with tagfix.open(folder) as opened:
        notes = opened.whereabouts
    assert set(folder.iterdir()) - before == {folder / ".tagfix-id"}
    (project,) = tagfix.projects()
    assert (folder / ".tagfix-id").read_text() == f"id {project.id}\n"
    assert notes == [f"The project is kept in {project.folder}"]


def test_the_usual_home_is_the_users_data_folder(monkeypatch):
    monkeypatch.delenv("TAGFIX_PROJECTS")
    assert "tagfix-tests-" in str(records.projects_home())


@pytest.mark.skipif(sys.platform == "win32", reason="no such permissions")
@pytest.mark.parametrize("own_folder", [False, True])
def test_nobody_else_can_read_the_decisions_or_the_backups(photos, tmp_path, own_folder):
    (tmp_path / "open").mkdir(0o755)
    with tagfix.open(photos, project=tmp_path / "open" if own_folder else None) as project:
        project.edit.tags(add=["pet"])
        project.export(in_place=True)
    private = ["project.sqlite", "backups/1"] if own_folder else [".", ".."]
    assert [stat.S_IMODE((project.folder / name).stat().st_mode) & 0o077 for name in private] == [0, 0]


def test_each_source_of_a_folder_has_its_own_project(photos):
    (photos / "tags.csv").write_text("image,tags\na.png,dog\nb.png,cat\n")
    assert shown(photos / "tags.csv") == GIVEN
    assert shown(photos) == DECIDED
    assert [each.source for each in tagfix.projects()] == ["sidecar", "tags.csv"]


@pytest.mark.parametrize("read_only", [False, True])
def test_a_moved_collection_finds_its_project(photos, tmp_path, read_only):
    moved = photos.rename(tmp_path / "moved")
    assert [each.gone for each in tagfix.projects()] == [True]
    assert shown(moved, read_only=read_only) == DECIDED
    assert [(each.collection, each.gone) for each in tagfix.projects()] == [(str(moved), False)]


def test_a_link_to_a_collection_is_no_copy(photos, tmp_path):
    (tmp_path / "link").symlink_to(photos)
    assert shown(tmp_path / "link") == DECIDED
    assert len(tagfix.projects()) == 1


def test_a_copy_gets_a_copy_of_the_project_with_its_backups(photos, tmp_path):
    with tagfix.open(photos) as original:
        original.export(in_place=True)
        copy = shutil.copytree(photos, tmp_path / "copy")
        with tagfix.open(copy) as project:
            project.restore()
            project.history.undo()
    assert (texts(copy), shown(copy)) == (GIVEN, GIVEN)
    assert (texts(photos), shown(photos)) == (DECIDED, DECIDED)


@pytest.mark.parametrize("read_only", [False, True])
def test_an_export_of_the_original_takes_no_decision_from_an_unopened_copy(photos, tmp_path, read_only):
    copy = shutil.copytree(photos, tmp_path / "copy")
    with tagfix.open(photos) as project:
        project.export(in_place=True)
    assert shown(copy, read_only=read_only) == DECIDED
    with tagfix.open(copy) as project:
        assert not project.export(in_place=True).skipped
    assert texts(copy) == DECIDED


def test_an_original_whose_place_a_copy_has_taken_keeps_its_backups(photos, tmp_path):
    with tagfix.open(photos) as project:
        project.export(in_place=True)
    shutil.copytree(renamed := photos.rename(tmp_path / "renamed"), photos)
    with tagfix.open(renamed) as project:
        project.restore()
    assert (texts(renamed), texts(photos)) == (GIVEN, DECIDED)


def test_a_read_only_collection_needs_no_option(tmp_path, no_writing, monkeypatch):
    folder = make_sidecars(tmp_path / "photos", GIVEN)
    with tagfix.open(folder) as project:
        project.review([Verdict("a.png", "puppy", "yes")])
    assert not (folder / ".tagfix-id").exists()
    assert shown(folder) == shown(folder, read_only=True) == DECIDED
    assert [each.gone for each in tagfix.projects()] == [False]
    monkeypatch.setattr(records, "write_id_file", records.id_file.write_id_file)
    shown(folder)
    assert shown(folder.rename(tmp_path / "moved")) == DECIDED


def test_a_read_only_copy_has_a_project_of_its_own(photos, tmp_path, no_writing):
    with tagfix.open(copy := shutil.copytree(photos, tmp_path / "copy")) as project:
        project.history.undo()
    assert (shown(copy), shown(photos)) == (GIVEN, DECIDED)
    assert len(tagfix.projects()) == 2


def test_an_export_refuses_until_the_project_is_named_or_new_work_is_done(photos, tmp_path, monkeypatch):
    (kept,), id_file = tagfix.projects(), (photos / ".tagfix-id").read_bytes()
    monkeypatch.setenv("TAGFIX_PROJECTS", str(tmp_path / "another machine"))
    for read_only in (True, False, False):
        with (
            tagfix.open(photos, read_only=read_only) as project,
            pytest.raises(TagfixError, match="--project"),
        ):
            project.export(tmp_path / "out")
        assert "not on this machine" in project.whereabouts[0]
    assert shown(photos, project=kept.folder) == DECIDED
    with tagfix.open(photos) as project:
        project.edit.tags(add=["pet"])
        project.export(tmp_path / "out", with_images=True)
    assert (photos / ".tagfix-id").read_bytes() == id_file
    assert not list((tmp_path / "out").glob(".*"))


def test_an_id_file_survives_another_systems_line_ends_but_not_a_merge_of_two(photos):
    file = photos / ".tagfix-id"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert shown(photos) == DECIDED
    for content, cause in ((f"id {'0' * 32}\n=======\nid {'1' * 32}", "several ids"), ("id ../..", "no id")):
        file.write_text(content)
        with pytest.raises(TagfixError, match=cause):
            shown(photos)


def test_a_project_is_deleted_only_on_request_and_not_while_it_is_open(photos, tmp_path, home):
    (project,) = tagfix.projects()
    with tagfix.open(photos), pytest.raises(TagfixError, match="another tagfix"):
        tagfix.delete_project(project.id)
    with pytest.raises(TagfixError, match="no listed project"):
        tagfix.delete_project(photos)
    tagfix.delete_project(project.folder)
    with tagfix.open(photos) as fresh:
        assert not fresh.export(in_place=True).changes
    shutil.rmtree(photos)
    tagfix.delete_project(project.id)
    assert not (home / project.id).exists()


@pytest.fixture
def inside(tmp_path):
    """A collection with its project in `.tagfix/`."""
    folder = make_sidecars(tmp_path / "old", GIVEN)
    with tagfix.open(folder, project=folder / ".tagfix/sidecar") as project:
        project.review([Verdict("a.png", "puppy", "yes")])
    return folder


def test_a_move_that_was_cut_short_is_finished(inside, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("tagfix.store.home.folders._delete", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        shown(inside, move_project=True)
    with tagfix.open(inside) as project:
        project.edit.tags(["b.png"], add=["pet"])
    assert shown(inside, move_project=True) == DECIDED | {"b": "cat, pet"}
    assert not (inside / ".tagfix").exists()


def test_a_move_never_deletes_a_project_that_it_has_not_copied(photos, inside):
    (inside / ".tagfix").rename(photos / ".tagfix")
    with pytest.raises(TagfixError, match="also has the project"):
        shown(photos, move_project=True)
    assert (photos / ".tagfix/sidecar/project.sqlite").exists()


def test_a_read_only_project_inside_goes_on_in_a_copy(inside, no_writing, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: ".tagfix" not in str(path))
    with tagfix.open(inside) as project:
        assert not project.folder.is_relative_to(inside)
        project.edit.tags(["b.png"], add=["pet"])
    assert shown(inside) == DECIDED | {"b": "cat, pet"}
