"""Finds the examples on a page of the manual, and runs them beside the demo."""

import re
import shlex

import pytest

from tagfix_app.cli.app import COMMANDS, OWN_OPTIONS, command_group, run_command

NEEDS_MORE_THAN_THE_DEMO = re.compile(r"--(cluster|model-dir|view|bags|untagged)\b|dinov2|siglip|minilm|sift")


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    words = [shlex.split(line.split(" > ")[0], comments=True) for line in lines]
    return [each[1:] for each in words if each[:1] == ["tagfix"]]


def python_blocks(page):
    return blocks(page, "python")


def pages_with(examples, pages):
    return pytest.mark.parametrize(
        "page", [page for page in pages if examples(page)], ids=lambda page: page.name
    )


def run_commands(page, capsys):
    """Those that need more than the demo must at least parse."""
    group = command_group()
    for arguments in commands(page):
        if not arguments or arguments[0] in OWN_OPTIONS:
            continue
        name, *rest = arguments if arguments[0] in COMMANDS else ["open", *arguments]
        assert group.commands[name].make_context(name, list(rest))
        on_the_demo = rest[:1] == ["photos"] and name != "open" and (name != "demo" or "--no-window" in rest)
        if on_the_demo and not NEEDS_MORE_THAN_THE_DEMO.search(" ".join(rest)):
            assert run_command(arguments) == 0, (arguments, capsys.readouterr().err)


def run_python(page):
    names = {}
    for block in python_blocks(page):
        exec(compile(block, str(page), "exec"), names)
    assert len(names) > 1
