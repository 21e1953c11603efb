"""The commands about the stored projects: their space, and the files that may hold a known picture."""

from functools import partial
from typing import Annotated

import typer

import tagfix
from tagfix.wording import counted
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv, say
from tagfix_app.sizes import megabytes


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
