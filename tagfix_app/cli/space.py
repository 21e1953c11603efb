"""The command that lists the projects, and shows and frees one's space."""

from functools import partial
from typing import Annotated

import typer

import tagfix
from tagfix_app.cli.target import Commands, Target, on_collection
from tagfix_app.cli.terminal import print_csv, say
from tagfix_app.plurals import counted, megabytes


@partial(on_collection, required=False)
def space(
    target: Target,
    free: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help="Delete models, history, cache or backups. May be repeated."),
    ] = None,
    move: Annotated[
        bool, typer.Option("--move", help="Move the project out of the collection's .tagfix folder.")
    ] = False,
    delete: Annotated[
        str | None, typer.Option(metavar="ID", help="Delete a listed project, named by its id or folder.")
    ] = None,
) -> None:
    """Show what a project takes on the disk, and free what can be spared.

    Given no collection, it lists all projects.
    """
    if (free or move) and not target.collection:
        raise typer.BadParameter("--free and --move need a collection")
    if delete and target.collection:
        raise typer.BadParameter("--delete takes no collection")
    if delete:
        tagfix.delete_project(delete)
        typer.echo("Deleted the project.")
    elif target.collection:
        with target.opened(read_only=not (free or move), refresh=False, move_project=move) as (project, _):
            if free:
                say(f"Freed {megabytes(project.free_space(*free))}.")
            rows = [(each.part, each.bytes, each.description) for each in project.space()]
        print_csv(("part", "bytes", "description"), rows)
    else:
        _list_projects()


def _list_projects() -> None:
    found = tagfix.projects()
    print_csv(
        ("id", "collection", "source", "state", "bytes", "folder"),
        ((p.id, p.collection, p.source, "gone" if p.gone else "there", p.bytes, p.folder) for p in found),
    )
    if gone := sum(each.gone for each in found):
        say(
            f"The collection of {counted(gone, 'project')} is gone. One that was moved finds its project "
            "when you open it; `tagfix space --delete ID` deletes a project."
        )


COMMANDS: Commands = {"space": space}
