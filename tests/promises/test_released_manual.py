"""A program that follows a released manual keeps working.

`manual-VERSION/` has the examples of each page, and in `names.json` the names, arguments and flags that the
manual shows, less those of earlier releases. Neither may change after its release.
"""

import ast
import inspect
import json
import pkgutil
from pathlib import Path

import pytest
import typer

import tagfix
from doc_examples import commands, pages_with, python_blocks, run_commands, run_python
from tagfix.review import SuggestionFilter
from tagfix_app.cli.app import app

HERE = Path(__file__).parent
PAGES = sorted(HERE.glob("manual-*/*.md"))
MANUAL = HERE.parents[1] / "docs"


def changed(examples):
    """`test_docs` runs the pages whose examples are still the same."""

    def has_changed(page):
        today = MANUAL / page.name
        return examples(page) and (not today.exists() or examples(page) != examples(today))

    return has_changed


@pages_with(changed(commands), PAGES)
def test_its_commands_run(page, beside_the_demo, capsys):
    run_commands(page, capsys)


@pages_with(changed(python_blocks), PAGES)
def test_its_python_examples_run(page, beside_the_demo):
    run_python(page)


@pytest.mark.parametrize("file", sorted(HERE.glob("manual-*/names.json")), ids=lambda file: file.parent.name)
def test_nothing_that_it_shows_is_gone_or_changed(file):
    cli = typer.main.get_command(app)
    gone = {
        name: missing
        for name, parts in json.loads(file.read_text("utf-8")).items()
        if (missing := set(parts).difference(parts_today(name, cli)))
    }
    assert gone == {}


def parts_today(name, cli):
    if name == "tagfix":
        return tagfix.__all__
    if name.startswith("$ tagfix "):
        return [flag for each in cli.commands[name.split()[-1]].params for flag in each.opts]
    value = pkgutil.resolve_name(f"tagfix.{name.removesuffix('()')}")
    if name.endswith("()"):
        return arguments(value)
    return members(value) if inspect.isclass(value) else value


def arguments(function):
    """Each with its place if it can be passed by place. It may have gained a default."""
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        for default in (each.default, each.empty):
            plain = str(each.replace(annotation=each.empty, default=default))
            yield f"{place}: {plain}" if each.kind == each.POSITIONAL_OR_KEYWORD else plain
    if function is tagfix.Project.suggestions:
        yield from (f"{name}=..." for name in SuggestionFilter.__annotations__)


def members(kind):
    """With the fields that a class only declares or assigns, which `dir` does not list."""
    yield from dir(kind)
    for base in kind.__mro__:
        if base.__module__.startswith("tagfix"):
            yield from inspect.get_annotations(base)
            for node in ast.walk(ast.parse(inspect.getsource(base))):
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    yield node.attr
