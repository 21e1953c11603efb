import json
import shutil

import pytest

import tagfix
from promises.released import RELEASED, contents, later_contents


@pytest.fixture(params=[1, 2])
def folder(request, tmp_path):
    copy = shutil.copytree(RELEASED / f"format-{request.param}", tmp_path / "photos")
    (copy / "tagfix").rename(copy / ".tagfix")
    return copy


@pytest.fixture
def expected(folder):
    return json.loads((folder / "expected.txt").read_text("utf-8"))


def test_it_opens_whole(folder, expected):
    with tagfix.open(folder) as project:
        assert contents(project) == expected["contents"]
        if "later_contents" in expected:
            assert later_contents(project) == expected["later_contents"]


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
