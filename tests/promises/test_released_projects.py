import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

import tagfix
from promises.released import RELEASED, contents, later_contents, team_contents


@pytest.fixture(params=[1, 2, 3])
def folder(request, tmp_path, monkeypatch):
    copy = shutil.copytree(RELEASED / f"format-{request.param}", tmp_path / "photos")
    if request.param < 3:
        (copy / "tagfix").rename(copy / ".tagfix")
    else:
        monkeypatch.setenv("TAGFIX_PROJECTS", str((copy / "projects").rename(tmp_path / "projects")))
    return copy


@pytest.fixture
def expected(folder):
    return json.loads((folder / "expected.txt").read_text("utf-8"))


def test_it_opens_whole(folder, expected):
    with tagfix.open(folder) as project:
        assert contents(project) == expected["contents"]
        if "later_contents" in expected:
            assert later_contents(project) == expected["later_contents"]
        if "team_contents" in expected:
            assert team_contents(project) == expected["team_contents"]


@pytest.mark.parametrize("folder", [1, 2], indirect=True)
def test_it_is_used_where_it_is_and_moves_out_whole(folder, expected):
    with tagfix.open(folder) as project:
        assert project.folder.is_relative_to(folder) and project.is_inside_collection
    assert "--move" in project.whereabouts[0]
    assert not (folder / ".tagfix-id").exists()
    with tagfix.open(folder, move_project=True) as project:
        assert not project.is_inside_collection
    assert [path.name for path in folder.glob(".*")] == [".tagfix-id"]
    with tagfix.open(folder) as project:
        assert contents(project) == expected["contents"]
        project.restore()
    assert (folder / "metadata.jsonl").read_text("utf-8") == expected["before_export"]


@pytest.mark.parametrize("folder", [1, 2], indirect=True)
def test_the_latest_verdict_still_stands_where_it_stood(folder):
    """A vote would bring back what a later reviewer has overruled."""
    with closing(sqlite3.connect(folder / ".tagfix/metadata.jsonl/project.sqlite")) as old, old:
        ((position, batch),) = old.execute("SELECT max(position), max(id) FROM verdicts, batches")
        ((image, tag),) = old.execute(
            "SELECT i.id, t.id FROM images i, tags t WHERE path = 'a/002.png' AND name = 'undone'"
        )
        old.execute("INSERT INTO batches VALUES (?, 'do', 'Pooled', NULL, '2025-01-01')", [batch + 1])
        for place, (name, answer) in enumerate({"ann": 0, "bob": 0, "cal": 1}.items(), position + 100):
            row = [place, batch + 1, image, tag, answer, 1, 0, None, name, "2025-01-01"]
            width = len(old.execute("PRAGMA table_info(verdicts)").fetchall())
            old.execute(f"INSERT INTO verdicts VALUES ({','.join('?' * width)})", [*row, None][:width])
    with tagfix.open(folder) as project:
        assert "undone" in project.image("a/002.png").tags


def test_the_few_pixels_that_format_2_kept_still_tell_an_edit_from_another_picture(tmp_path):
    folder = shutil.copytree(RELEASED / "format-2", tmp_path / "photos")
    (folder / "tagfix").rename(folder / ".tagfix")
    (folder / "a").mkdir()
    picture = Image.radial_gradient("L").convert("RGB")
    with closing(sqlite3.connect(folder / ".tagfix/metadata.jsonl/project.sqlite")) as old, old:
        look = picture.resize((12, 12)).tobytes()
        old.execute("UPDATE images SET look = ? WHERE path IN ('a/000.png', 'a/002.png')", [look])
    picture.save(folder / "a/000.png")
    Image.linear_gradient("L").save(folder / "a/002.png")
    with tagfix.open(folder) as project:
        assert [each.image for each in project.doubtful_pictures()] == ["a/002.png"]


def test_its_models_still_explain_and_predict(folder):
    with tagfix.open(folder) as project:
        for done in project.iterations:
            assert 0 <= project.inspector.explain("a/002.png", "dog", done.number).views["image"] <= 1
        assert "dog" in {predicted.tag for predicted in project.predict(folder)}


def test_its_work_goes_on(folder, expected):
    with tagfix.open(folder) as project:
        assert project.history.redo().label == expected["contents"]["undone"][-1]
        assert project.run(1)[0].step == 3
        project.restore()
    assert (folder / "metadata.jsonl").read_text("utf-8") == expected["before_export"]


def test_verdicts_on_tags_that_are_now_read_differently_move_or_are_reported(tmp_path):
    """Release 1.0 took `(red scarf:1.2)`, `sky;;;cloud` and a caption's `gloves` for tags."""
    folder = shutil.copytree(RELEASED / "format-1-sidecars", tmp_path / "photos")
    (folder / "tagfix").rename(folder / ".tagfix")
    with tagfix.open(folder) as project:
        assert [problem.path for problem in project.problems] == ["c.png", "d.png"]
        assert "no on 'sky;;;cloud' is not applied" in project.problems[0].message
        assert "no on 'gloves' is not applied" in project.problems[1].message
        assert not project.export(in_place=True).skipped
    assert [file.read_text("utf-8") for file in sorted(folder.glob("*.txt"))] == [
        "1girl, smile\n",
        "1girl, red scarf, ((smile))\n",
        "1girl, sky;;;cloud, cap\n",
        "1girl, snow, smile, A woman stands in the snow. She wears a long, red coat, gloves, and boots.\n",
        "1girl, smile, red scarf, cloud, sky\n",
    ]
