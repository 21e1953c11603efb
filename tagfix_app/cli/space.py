"""The command that shows and frees the project folder's space."""

from typing import Annotated

import typer

from tagfix_app.cli.target import Commands, Target, on_collection
from tagfix_app.cli.terminal import print_csv, say
from tagfix_app.plurals import megabytes


@on_collection
def space(
    target: Target,
    free: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help="Delete models, history, cache or backups. May be repeated."),
    ] = None,
) -> None:
    """Show what the project folder takes on the disk, and free what can be spared."""
    with target.opened(read_only=not free, refresh=False) as (project, _):
        if free:
            say(f"Freed {megabytes(project.free_space(*free))}.")
        rows = [(each.part, each.bytes, each.description) for each in project.space()]
    print_csv(("part", "bytes", "description"), rows)


COMMANDS: Commands = {"space": space}
