"""The commands that list images, and edit their tags and captions."""

from typing import Annotated

import typer

from tagfix.wording import counted
from tagfix_app.cli.options import (
    Where,
)
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import by_rules, print_csv, say, say_done

ImagePath = Annotated[str, typer.Argument(help="An image, by its path in the collection.")]


@on_collection
def images(
    target: Target,
    where: Where = None,
    order: Annotated[
        str, typer.Option(metavar="folder|name|date|tags|errors|similar", help="What to sort by.")
    ] = "folder",
    with_text: Annotated[bool, typer.Option("--with-text", help="Add a column with the captions.")] = False,
) -> None:
    """Print the images and their tags as CSV, with all verdicts and edits applied."""
    with target.opened(read_only=True) as (project, _):
        found = project.images(where=where, order=order)
    columns = 3 if with_text else 2
    rows = ([image.path, ", ".join(image.tags), image.text][:columns] for image in found)
    print_csv(["image", "tags", "text"][:columns], rows)


@on_collection
def tag(
    target: Target,
    add: Annotated[list[str] | None, typer.Option(metavar="TAG", help="Add this tag; repeatable.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="TAG", help="Remove it; repeatable.")] = None,
    where: Where = None,
    everywhere: Annotated[bool, typer.Option("--all", help="On every image.")] = False,
) -> None:
    """Add or remove tags on the images of a query."""
    if not (add or remove) or everywhere == bool(where and where.strip()):
        raise typer.BadParameter("give --add TAG or --remove TAG, and either --where QUERY or --all")
    with target.opened() as (project, _):
        result = project.edit.tags(where=where, add=add or (), remove=remove or ())
    for note in (*(f"New tag: {name!r}" for name in result.new_tags), *result.notes):
        say(note)
    typer.echo(f"Made {counted(result.recorded, 'change')}{by_rules(result)}.")


@on_collection
def reorder(
    target: Target,
    image: ImagePath,
    tags: Annotated[list[str], typer.Argument(metavar="TAGS...", help="The tags to put first.")],
) -> None:
    """Put some of an image's tags first."""
    with target.opened() as (project, _):
        project.edit.reorder(image, tags)
        say_done(project)


@on_collection
def sort_tags(
    target: Target,
    by: Annotated[str, typer.Option(metavar="name|frequency", help="What to sort by.")] = "name",
    where: Where = None,
) -> None:
    """Sort the tags within each image. Pinned tags stay first."""
    with target.opened() as (project, _):
        if project.edit.sort_tags(by, where=where):
            say_done(project)
        else:
            typer.echo("The tags are in that order already.")


@on_collection
def pin(
    target: Target,
    tags: Annotated[list[str] | None, typer.Argument(metavar="[TAGS...]", help="In their order.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Pin no tag.")] = False,
) -> None:
    """Keep tags first on every image that has them. Without tags, print the pinned ones."""
    if tags and clear:
        raise typer.BadParameter("give either tags or --clear")
    with target.opened(read_only=not (tags or clear)) as (project, _):
        if tags or clear:
            project.edit.pin(tags or ())
            say_done(project)
        else:
            print_csv(["tag"], ([name] for name in project.edit.pinned))


@on_collection
def caption(
    target: Target, image: ImagePath, text: Annotated[str, typer.Argument(help="Its new caption.")]
) -> None:
    """Give an image a caption."""
    with target.opened() as (project, _):
        if project.edit.caption(image, text):
            say_done(project)
        else:
            typer.echo("That is its caption already.")


@on_collection
def replace_text(
    target: Target,
    old: Annotated[str, typer.Argument(help="The text to find.")],
    new: Annotated[str, typer.Argument(help="What takes its place.")],
    where: Where = None,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", help="In any letter case.")] = False,
    whole_words: Annotated[bool, typer.Option("--whole-words", help="Not within a longer word.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing.")] = False,
) -> None:
    """Find and replace in the captions, and print the new ones as CSV."""
    with target.opened(read_only=dry_run) as (project, _):
        changed = project.edit.replace_text(
            old, new, where=where, match_case=not ignore_case, whole_words=whole_words, dry_run=dry_run
        )
    print_csv(["image", "text"], changed.items())
    say(f"{counted(len(changed), 'caption')} {'would change' if dry_run else 'changed'}.")
