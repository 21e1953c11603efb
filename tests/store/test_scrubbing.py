"""Freeing the backups leaves no replaced caption in the project."""

import pytest

import tagfix
from sidecar_collection import draw

SECRET = "Jane at 12 Elm Street"


@pytest.fixture
def project(tmp_path):
    for number in range(3):
        draw(tmp_path / f"in/{number}.png", number)
    rows = ["image,tags,text", f"0.png,dog,{SECRET} waves", "1.png,cat,asleep", "2.png,cat,awake"]
    (tmp_path / "in/tags.csv").write_text("\n".join(rows))
    with tagfix.open(tmp_path / "in") as opened:
        yield opened


def holders(project, text):
    return [path.name for path in project.folder.rglob("*") if path.is_file() and text in path.read_bytes()]


def test_no_file_of_the_project_keeps_a_replaced_caption(project):
    project.edit.caption("1.png", f"{SECRET} again " * 2000)
    project.history.undo()
    project.edit.replace_text(SECRET, "a woman")
    project.history.undo()
    project.history.redo()
    project.export(in_place=True)
    project.edit.caption("2.png", "Elm Street by mistake")
    project.edit.caption("2.png", "not yet exported")
    (project.folder / "project.format-2.sqlite").write_text(SECRET)
    assert len(holders(project, b"Elm Street")) == 3
    project.free_space("backups")
    assert holders(project, b"Elm Street") == []
    assert [image.text for image in project.images()] == ["a woman waves", "asleep", "not yet exported"]
    assert project.history.undo().label == "Edit the caption of 1 image"
    assert project.history.undo() is None
    assert not project.export(in_place=True).changes


def test_a_copy_still_leaves_out_other_files_that_hold_the_text(project, tmp_path):
    (tmp_path / "in/0.caption").write_text(f"We met {SECRET}.")
    (tmp_path / "in/1.caption").write_text("A cat is asleep.")
    project.edit.replace_text(SECRET, "a woman")
    project.export(in_place=True)
    project.free_space("backups")
    project.export(tmp_path / "out", with_images=True)
    assert [path.name for path in (tmp_path / "out").rglob("*.caption")] == ["1.caption"]
