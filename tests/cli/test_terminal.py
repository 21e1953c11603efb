import csv
import io
import json
import logging
import sys

import pytest

import tagfix
from sample_collection import make_sample
from tagfix.spreadsheet import guarded, unguarded
from tagfix_app import log
from tagfix_app.cli.app import run_command
from tagfix_app.cli.terminal import progress_display, say, text_only_output

TAG, IMAGE = "x\x1b]0;TITLE\x07\x9b2J\u202e", "b\x1b[2J\r.jpg"
OBEYED = ("\x1b]0", "\x1b[2J", "\x07", "\x9b", "\u202e", "\r.jpg")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def table(tmp_path):
    records = [{"file_name": "a.jpg", "tags": ["dog", TAG]}, {"file_name": IMAGE, "tags": ["dog"]}]
    (tmp_path / "metadata.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return str(tmp_path / "metadata.jsonl")


def on_a_terminal(monkeypatch, work):
    for stream in ("stdout", "stderr", "__stderr__"):
        monkeypatch.setattr(sys, stream, terminal := Terminal() if stream == "stdout" else sys.stdout)
    work()
    assert not [code for code in OBEYED if code in terminal.getvalue()]
    return terminal.getvalue()


@pytest.mark.parametrize(
    "command",
    [["tags"], ["images"], ["delete", TAG], ["exclude", f"no {IMAGE}"], ["tags", f"--{TAG}"]],
    ids=["table", "paths", "message", "error", "usage"],
)
def test_a_terminal_gets_control_characters_spelled_out(table, monkeypatch, command):
    assert r"\x1b" in on_a_terminal(monkeypatch, lambda: run_command([command[0], table, *command[1:]]))


def test_so_does_the_progress_bar_and_a_note_beside_it(monkeypatch):
    def work():
        with text_only_output(), progress_display() as progress:
            progress.step(f"Reading {IMAGE}", 1, 2)
            say(f"note on {TAG}")

    assert r"note on x\x1b]0" in on_a_terminal(monkeypatch, work)


def test_so_does_the_log():
    record = logging.makeLogRecord({"msg": IMAGE})
    assert log._TextOnlyFormatter().format(record) == r"b\x1b[2J\r.jpg"


def test_results_for_a_program_are_exact(table, capsys):
    run_command(["tags", table])
    assert TAG in capsys.readouterr().out


@pytest.mark.parametrize(
    ("cell", "safe"),
    [("=1+1", "'=1+1"), ("'@a", "''@a"), ("a;=1", "a;'=1"), ("a-b", "a-b"), ("'tis", "'tis")],
)
def test_a_guarded_cell_reads_back(cell, safe):
    assert (guarded(cell), unguarded(safe)) == (safe, cell)


def test_questions_are_safe_in_a_spreadsheet_and_their_answers_read_back(tmp_path, capsys):
    sample, names = make_sample(tmp_path / "photos"), {"cat": "=1+1", "dog": "'=1+1"}
    sample.save({image: [names.get(tag, tag) for tag in tags] for image, tags in sample.given.items()})

    def rows(*arguments):
        assert run_command([arguments[0], str(sample.folder), *map(str, arguments[1:])]) == 0
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    rows("run", "--view", f"image={sample.features}", "--iterations", 1, "--jobs", 1)
    informative = "suggestions", "--order", "informative"
    assert "=1+1" in {row["tag"] for row in rows(*informative, "--exact")}
    questions = rows("audit", "--questions", 60, "--seed", 0)
    for asked in (rows(*informative), questions):
        assert {row["tag"] for row in asked if "=" in row["tag"]} == {"'=1+1", "''=1+1"}
    answers = "".join(f"{row['image']},{row['tag']},yes\n" for row in questions)
    (tmp_path / "answers.csv").write_text("image,tag,present\n" + answers)
    rows("review", tmp_path / "answers.csv")
    with tagfix.open(sample.folder) as project:
        assert all(question.answer for question in project.audits()[-1].questions)
