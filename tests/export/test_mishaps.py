"""Exports and restores that meet an obstacle say so, and can be tried again."""

import subprocess
import sys

import pytest

import tagfix
from sidecar_collection import make_sidecars, texts
from tagfix import Verdict
from tagfix_app.cli.app import run_command

BEFORE = {"in/1": "cat, outdoor", "in/2": "dog, outdoor"}


@pytest.fixture
def folder(tmp_path):
    with tagfix.open(make_sidecars(tmp_path / "c", BEFORE)) as project:
        project.vocabulary.delete("outdoor")
    return tmp_path / "c"


def status(*arguments):
    return run_command(list(map(str, arguments)))


@pytest.mark.parametrize("away", ["in", "backups"])
def test_a_restore_that_put_nothing_back_fails_and_works_the_next_time(folder, tmp_path, away):
    assert status("export", folder, "--in-place") == 0
    with tagfix.open(folder, read_only=True) as project:
        away = (folder if away == "in" else project.folder) / away
    away.rename(tmp_path / "away")
    assert status("restore", folder) == 1
    (tmp_path / "away").rename(away)
    assert status("restore", folder) == 0
    assert texts(folder) == BEFORE


def test_a_restore_follows_a_renamed_folder(folder):
    assert status("export", folder, "--in-place") == 0
    (folder / "in").rename(folder / "out")
    assert status("restore", folder) == 0
    assert list(texts(folder).values()) == list(BEFORE.values())


def test_a_verdict_that_cannot_be_written_is_named(folder, capsys):
    with tagfix.open(folder) as project:
        project.review([Verdict("in/1.png", "kitten", "yes")])
    (folder / "in/1.png").unlink()
    status("export", folder, "--in-place")
    assert "Not written: 1 verdict on in/1.png" in capsys.readouterr().err


def test_a_change_list_that_cannot_be_saved_stops_the_export(folder):
    assert status("export", folder, "--in-place", "--changes", folder / "in/1.png/changes.csv") == 1
    assert texts(folder) == BEFORE


def test_a_tag_that_tagfix_would_not_read_again_is_refused(folder):
    assert status("rename", folder, "dog", "caf\udce9") == 1
    assert 1 in (status("rename", folder, "dog", "y" * 1001), status("export", folder, "--in-place"))
    assert "yyy" not in texts(folder)["in/2"]


def test_verdicts_on_a_tag_with_a_carriage_return_can_be_saved_and_read(tmp_path):
    (tags := tmp_path / "metadata.jsonl").write_text(
        '{"file_name": "a.jpg", "tags": ["a\\rb"]}\n{"file_name": "b.jpg", "tags": ["c"]}\n'
    )
    with tagfix.open(tags) as project:
        project.review([Verdict("b.jpg", "a\rb", "yes")])
    assert status("verdicts", tags, "--out", tmp_path / "verdicts.csv") == 0
    with tagfix.open(tags, project=tmp_path / "other") as project:
        assert project.review_files(tmp_path / "verdicts.csv").recorded == 1


def test_a_killed_export_to_a_new_place_does_not_block_the_next(folder, tmp_path):
    script = (
        "import os, sys, tagfix\n"
        "from tagfix.export import swaps\n"
        "move = swaps.move_over\n"
        "swaps.move_over = lambda *paths: (move(*paths), os._exit(9))\n"
        "tagfix.open(sys.argv[1]).export(sys.argv[2])"
    )
    out = tmp_path / "out"
    assert subprocess.run([sys.executable, "-c", script, folder, out]).returncode == 9
    assert len(texts(out)) == 1
    assert status("export", folder, "--out", out) == 0
    assert texts(out) == {"in/1": "cat", "in/2": "dog"}
    assert (
        sorted(file.name for file in (out / "in").iterdir()) == ["1.txt", "2.txt"]
        and len(list(out.iterdir())) == 1
    )


def test_a_verdict_given_during_an_export_waits_for_the_next(folder):
    with tagfix.open(folder) as project:

        def review_once(stage, *_):
            if stage == "Writing" and not project.history.verdicts():
                project.review([Verdict("in/1.png", "kitten", "yes")])

        project.export(in_place=True, progress=tagfix.Progress(review_once))
        assert texts(folder) == {"in/1": "cat", "in/2": "dog"}
        assert list(map(str, project.export(in_place=True).changes)) == ["+kitten"]
