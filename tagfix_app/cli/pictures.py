"""The command for files that may or may not hold a known picture."""

from typing import Annotated

import typer

from tagfix_app.cli.target import Commands, Target, on_collection
from tagfix_app.cli.terminal import print_csv
from tagfix_app.plurals import counted


@on_collection
def doubts(
    target: Target,
    paths: Annotated[list[str] | None, typer.Argument(metavar="[IMAGE]...", show_default=False)] = None,
    same: Annotated[bool, typer.Option("--same", help="They are the earlier pictures.")] = False,
    another: Annotated[bool, typer.Option("--another", help="They are other pictures.")] = False,
    every: Annotated[bool, typer.Option("--all", help="Answer for all that are listed.")] = False,
) -> None:
    """List the files that may hold a picture on which something was decided, or say whether they do."""
    if same + another != bool(paths) + every or (same and another):
        raise typer.BadParameter("give either --same or --another, with images or with --all")
    with target.opened(read_only=not (same or another)) as (project, _):
        listed = project.doubtful_pictures()
        chosen = paths or [each.image for each in listed]
        if same:
            project.same_picture(chosen)
            typer.echo(f"Passed the decisions on to {counted(len(chosen), 'image')}.")
        elif another:
            project.another_picture(chosen)
            typer.echo(f"Took {counted(len(chosen), 'image')} off the list.")
        else:
            print_csv(("image", "earlier"), ((each.image, each.earlier) for each in listed))


COMMANDS: Commands = {"doubts": doubts}
