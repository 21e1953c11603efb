"""The commands that list and edit the tags themselves."""

from typing import Annotated

import typer

import tagfix
from tagfix_app.cli.reviewing import Folder, Text
from tagfix_app.cli.target import Commands, Target, on_collection
from tagfix_app.cli.terminal import print_csv, view_cells

TagName = Annotated[str, typer.Argument(help="A tag.")]
WithTag = Annotated[str | None, typer.Option(metavar="NAME", help="Only the images that have this tag.")]


@on_collection
def tags(target: Target) -> None:
    """Print each tag's count, noise rates and views as CSV."""
    with target.opened(read_only=True) as (project, _):
        listed, views = project.tags(), project.iterations[-1].views if project.iterations else ()
    figures = ["count", "status", "additions", "removals", "missing_rate", "wrong_rate"]
    print_csv(
        ["tag", *figures, *(f"auc_{view}" for view in views)],
        (
            [tag.name, *(getattr(tag, f) for f in figures), *view_cells(tag.view_quality, views)]
            for tag in listed
        ),
    )


@on_collection
def variants(target: Target) -> None:
    """Print the tags that look like spellings of one, as CSV."""
    with target.opened(read_only=True) as (project, _):
        groups = project.vocabulary.spelling_variants()
    print_csv(["tag", "merge_into"], ([tag, commonest] for commonest, *others in groups for tag in others))


@on_collection
def rename(
    target: Target,
    tag: TagName,
    new_name: Annotated[str, typer.Argument(help="Its new name.")],
    folder: Folder = None,
    text: Text = None,
    with_tag: WithTag = None,
) -> None:
    """Rename a tag."""
    with target.opened() as (project, _):
        project.vocabulary.rename(tag, new_name, _scope(project, with_tag, folder, text))
        _say_done(project)


@on_collection
def merge(
    target: Target,
    merged: Annotated[list[str], typer.Argument(metavar="TAGS...", help="The tags to merge.")],
    into: Annotated[str, typer.Option(metavar="NAME", help="The tag that they become.")],
    folder: Folder = None,
    text: Text = None,
    with_tag: WithTag = None,
) -> None:
    """Merge tags into one."""
    with target.opened() as (project, _):
        project.vocabulary.merge(merged, into, _scope(project, with_tag, folder, text))
        _say_done(project)


@on_collection
def delete(
    target: Target, tag: TagName, folder: Folder = None, text: Text = None, with_tag: WithTag = None
) -> None:
    """Delete a tag."""
    with target.opened() as (project, _):
        project.vocabulary.delete(tag, _scope(project, with_tag, folder, text))
        _say_done(project)


@on_collection
def leave_out(
    target: Target,
    tag: TagName,
    learn_again: Annotated[bool, typer.Option("--learn-again", help="Take it back in.")] = False,
) -> None:
    """Keep a tag in the files, but out of the learning."""
    with target.opened() as (project, _):
        project.vocabulary.leave_out(tag, not learn_again)
        _say_done(project)


def _scope(
    project: "tagfix.Project", tag: str | None, folder: str | None, text: str | None
) -> list[str] | None:
    if (tag, folder, text) == (None, None, None):
        return None
    if paths := [image.path for image in project.images(tag=tag, folder=folder, text=text)]:
        return paths
    raise tagfix.TagfixError(f"{project.source}: no image fits the filter, so nothing was changed")


def _say_done(project: "tagfix.Project") -> None:
    typer.echo(f"{project.history.steps()[-1].label}: done. `tagfix undo` takes it back.")


COMMANDS: Commands = {
    "tags": tags,
    "variants": variants,
    "rename": rename,
    "merge": merge,
    "delete": delete,
    "leave-out": leave_out,
}
