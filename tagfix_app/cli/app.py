"""Gathers the commands, and turns every failure into one line and an exit status."""

import io
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

import tagfix
from tagfix_app.cli import (
    audit,
    duplicates,
    editing,
    export,
    learning,
    opening,
    pictures,
    review,
    search,
    space,
    splits,
    vocabulary,
)
from tagfix_app.cli.terminal import say, text_only_output
from tagfix_app.log import log_path, start_logging

MODULES = (
    opening,
    learning,
    review,
    audit,
    export,
    editing,
    vocabulary,
    search,
    duplicates,
    pictures,
    space,
    splits,
)
COMMANDS = {name: command for module in MODULES for name, command in module.COMMANDS.items()}
OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")

# Plain help, since loading rich would double the time that it takes.
app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    app.command(name)(command)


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
    command = typer.main.get_group(app).commands[name]
    given = command.make_context(name, list(rest), resilient_parsing=True).params
    return "collection" in given and not given["collection"]


@text_only_output()
def run_command(arguments: list[str]) -> int:
    log = logging.getLogger(__name__)
    log.info("tagfix %s %s", tagfix.__version__, arguments)
    if not arguments or arguments[0] not in (*COMMANDS, *OWN_OPTIONS) or _names_a_collection(*arguments):
        arguments = ["open", *arguments]
    try:
        return app(arguments, prog_name="tagfix", standalone_mode=False) or 0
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
