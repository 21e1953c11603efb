import csv
import io
import shutil

import pytest

from sidecar_collection import draw, make_sidecars, texts
from tagfix_app.cli.app import run_command


@pytest.fixture
def tagfix(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("TAGFIX_PROJECTS", str(tmp_path / "home"))

    def run(*arguments, status=0):
        assert run_command([str(argument) for argument in arguments]) == status
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    return run


def test_space_moves_lists_and_deletes_projects(tagfix, tmp_path):
    old, gone = (make_sidecars(tmp_path / name, {"a": "dog"}) for name in ("old", "gone"))
    tagfix("tag", old, "--add", "pet", "--all", "--project", old / ".tagfix/sidecar")
    tagfix("tag", gone, "--add", "pet", "--all")
    tagfix("space", old, "--move")
    shutil.rmtree(gone)
    listed = tagfix("space")
    assert [(row["collection"], row["state"]) for row in listed] == [(str(gone), "gone"), (str(old), "there")]
    tagfix("space", "--delete", listed[0]["id"])
    assert tagfix("space") == listed[1:]
    assert tagfix("images", old)[0]["tags"] == "dog, pet"


def test_doubts_are_listed_and_answered(tagfix, tmp_path):
    folder = make_sidecars(tmp_path / "in", {"a": "dog", "b": "cat"})
    tagfix("tag", folder, "--add", "pet", "--all")
    draw(folder / "a.png", 98)
    draw(folder / "b.png", 99)
    assert [row["image"] for row in tagfix("doubts", folder)] == ["a.png", "b.png"]
    tagfix("doubts", folder, "--same", status=2)
    tagfix("doubts", folder, "--same", "a.png")
    tagfix("doubts", folder, "--another", "--all")
    tagfix("export", folder, "--in-place")
    assert (texts(folder), tagfix("doubts", folder)) == ({"a": "dog, pet", "b": "cat"}, [])
