import json
import shutil

import pytest

import tagfix
from promises.released import RELEASED, contents


@pytest.fixture(params=[1])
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
