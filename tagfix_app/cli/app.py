"""Gathers the commands, and turns every failure into one line and an exit status."""

import io
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, cast

import typer
from typer.core import TyperGroup

import tagfix
from tagfix_app.cli import (
    audit,
    duplicates,
    editing,
    export,
    formats,
    learning,
    places,
    proposals,
    report,
    review,
    rules,
    search,
    splits,
    store,
    team,
    vocabulary,
    window,
)
from tagfix_app.cli.help_sections import CommandWithSections, GroupWithSections
from tagfix_app.cli.terminal import say, text_only_output
from tagfix_app.log import log_path, start_logging

JOBS: dict[str, list[Callable[..., None]]] = {
    "Start": [window.open, window.demo, formats.inspect],
    "Learn": [learning.run, learning.predict, places.locate],
    "Review": [review.suggestions, review.review, review.verdicts, review.undo, review.redo],
    "Work as a team": [team.assign, team.reviewers],
    "Find and edit images": [
        editing.images,
        search.search,
        editing.tag,
        editing.reorder,
        editing.sort_tags,
        editing.pin,
        editing.caption,
        editing.replace_text,
    ],
    "Tidy the tags": [
        vocabulary.tags,
        vocabulary.add_tag,
        proposals.propose_tags,
        vocabulary.rename,
        vocabulary.replace_in_tags,
        vocabulary.merge,
        vocabulary.split,
        vocabulary.delete,
        vocabulary.drop_rare,
        vocabulary.leave_out,
        vocabulary.variants,
        vocabulary.synonyms,
        vocabulary.move,
        vocabulary.keywords,
        rules.rule,
        rules.rules,
    ],
    "Duplicates and splits": [duplicates.duplicates, duplicates.exclude, splits.splits],
    "Check the result": [audit.status, audit.audit, rules.check, report.report],
    "Export": [export.export, export.restore],
    "Projects": [store.space, store.doubts],
}
"""The commands under their headings in `--help`. Each has its function's name, with hyphens."""
COMMANDS = [command.__name__.replace("_", "-") for commands in JOBS.values() for command in commands]
OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")

# Plain help, since loading rich would double the time that it takes.
app = typer.Typer(
    cls=GroupWithSections,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for job, commands in JOBS.items():
    for command in commands:
        app.command(cls=CommandWithSections, rich_help_panel=job)(command)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"tagfix {tagfix.__version__}")
        raise typer.Exit


@app.callback()
def _tagfix(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the missing and wrong tags of an image collection.

    `tagfix [COLLECTION]` opens the window. COLLECTION is a folder or a tag file.
    """


@cache
def command_group() -> TyperGroup:
    """typer would read every command's signature again at each call."""
    return cast(TyperGroup, typer.main.get_command(app))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    start_logging()
    sys.exit(run_command(sys.argv[1:]))


def _names_a_collection(name: str, *rest: str) -> bool:
    """Whether `tagfix images` means the folder of that name, since it gives the command no collection."""
    if name not in COMMANDS or name == "open" or not Path(name).exists() or {"-h", "--help"} & set(rest):
        return False
    command = command_group().commands[name]
    given = command.make_context(name, list(rest), resilient_parsing=True).params
    return "collection" in given and not given["collection"]


@text_only_output()
def run_command(arguments: list[str]) -> int:
    log = logging.getLogger(__name__)
    log.info("tagfix %s %s", tagfix.__version__, arguments)
    if not arguments or arguments[0] not in (*COMMANDS, *OWN_OPTIONS) or _names_a_collection(*arguments):
        arguments = ["open", *arguments]
    try:
        return command_group()(arguments, prog_name="tagfix", standalone_mode=False) or 0
    except typer.TyperException as error:
        say(f"tagfix: {error.format_message().rstrip('.')}; see `tagfix {arguments[0]} --help`")
        return 2
    except (tagfix.TagfixError, OSError) as error:
        log.info("refused", exc_info=True)
        say(f"tagfix: {error}")
        return 1
    except (typer.Abort, tagfix.Cancelled):
        return 130
    except Exception as error:
        log.exception("unexpected error")
        say(f"tagfix: unexpected error ({type(error).__name__}: {error}); the details are in {log_path()}")
        return 70
