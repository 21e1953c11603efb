import subprocess
import sys

import pytest

import tagfix
from tagfix_app.cli.app import run_command


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "{folder}/nowhere"], "nowhere"),
        (["rnu"], "no such folder, file or command"),
        (["run", "{folder}", "--method", "magic"], "mitl-paper"),
        (["run", "{folder}", "--view", "features.npz"], "NAME=FILE"),
        (["run", "{folder}", "--iterations", "0"], "1 or more"),
        (["run", "{folder}", "--bags", "folder"], "co-labeling"),
        (["run", "{folder}", "--colour"], "--colour"),
        (["suggestions", "{folder}"], "tagfix run"),
        (["review", "{folder}", "{folder}/none.csv"], "none.csv"),
        (["export", "{folder}"], "--in-place"),
        (["export", "{folder}", "--in-place", "--accept-above", "0.9"], "tagfix run"),
        (["restore", "{folder}"], "no in-place export"),
        (["rename", "{folder}", "dgo", "cat"], "did you mean 'dog'"),
        (["demo", "{folder}", "--no-window"], "not empty"),
    ],
)
def test_a_mistake_gets_one_line(sample, capsys, arguments, cause):
    assert run_command([argument.format(folder=sample.folder) for argument in arguments]) in (1, 2)
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert cause in err


def test_an_unexpected_error_names_the_log(sample, tagfix_says, monkeypatch):
    monkeypatch.setattr(tagfix, "open", lambda *_, **__: 1 / 0, raising=False)
    assert "tagfix.log" in tagfix_says("tags", sample.folder, status=70)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "tagfix_app", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "suggestions" in result.stdout
    assert not {"numpy", "PySide6", "rich"} & {
        line.split("|")[-1].strip() for line in result.stderr.splitlines()
    }


def test_version(tagfix_says):
    assert tagfix_says("--version") == f"tagfix {tagfix.__version__}\n"


def test_help_groups_the_commands_by_job_and_cuts_no_sentence(tagfix_says):
    said = tagfix_says("--help")
    assert said.index("\nLearn:") < said.index("\n  run ") < said.index("\nReview:")
    assert "..." not in said.partition("\nStart:")[2]


def test_a_commands_own_options_come_before_those_for_reading(tagfix_says):
    own, _, reading = tagfix_says("export", "--help").partition("\nReading options:")
    assert ("--in-place" in own, "--encoding" in own, "--encoding" in reading) == (True, False, True)


def test_the_help_offers_completion(tagfix_says):
    assert "--install-completion" in tagfix_says("--help")
