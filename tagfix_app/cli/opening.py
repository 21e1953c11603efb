"""The commands that give a first look: the window, the demo and `inspect`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import tagfix
from tagfix_app.cli.target import Cluster, Commands, Jobs, Target, on_collection
from tagfix_app.cli.terminal import progress_display
from tagfix_app.demo_folder import default_demo_folder
from tagfix_app.plurals import counted


@partial(on_collection, required=False)
def open_window(target: Target, jobs: Jobs = None, cluster: Cluster = None) -> None:
    """Open the window. The word `open` may be left out."""
    if target.collection and not target.collection.exists():
        raise tagfix.TagfixError(f"{target.collection}: no such folder, file or command; see `tagfix --help`")
    if target.unprotect:
        raise tagfix.TagfixError("in the window, a split's protection is lifted under File › Splits")
    from tagfix_app.gui import launch

    raise typer.Exit(
        launch.open_window(
            target.collection, project=target.project, options=target.options, jobs=jobs, cluster=cluster
        )
    )


def demo(
    folder: Annotated[Path | None, typer.Argument(help="A new or empty folder.")] = None,
    no_window: Annotated[bool, typer.Option("--no-window", help="Only print what was found.")] = False,
) -> None:
    """Make a sample collection and clean it."""
    with progress_display() as progress:
        result = tagfix.run_demo(folder or default_demo_folder(), progress=progress)
    typer.echo(f"{result}\nThe collection is in {result.folder}")
    if not no_window:
        from tagfix_app.gui import launch

        raise typer.Exit(launch.open_window(result.folder))


@on_collection
def inspect(
    target: Target,
    as_json: Annotated[bool, typer.Option("--json", help="Print every image and problem.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Do not try to decode the images.")] = False,
) -> None:
    """Say what was read, and what was not."""
    with progress_display() as progress:
        read = tagfix.inspect(
            target.collection,
            project=target.project,
            options=target.options,
            decode=not quick,
            progress=progress,
        )
    if as_json:
        images = [{"path": item.path, "tags": item.tags, "text": item.text} for item in read.items]
        problems = [problem._asdict() for problem in read.problems]
        typer.echo(
            json.dumps(
                {"images": images, "problems": problems, "splits": read.splits, "reading": read.reading}
            )
        )
        return
    tags = {tag for item in read.items for tag in item.tags}
    tagged, with_text = (
        sum(bool(item.tags) for item in read.items),
        sum(bool(item.text) for item in read.items),
    )
    typer.echo(f"{read.source.path} ({read.source.format})")
    typer.echo(f"{counted(len(read.items), 'image')}: {tagged:,} with tags, {with_text:,} with text")
    if read.splits:
        typer.echo("Splits: " + ", ".join(f"{name} ({len(paths):,})" for name, paths in read.splits.items()))
    typer.echo(counted(len(tags), "different tag"))
    if read.reading:
        typer.echo(read.reading)
    for item in read.samples:
        typer.echo(
            f"  {item.path}: tags {list(item.tags)}" + (f"; caption {item.text!r}" if item.text else "")
        )
    typer.echo(counted(len(read.problems), "problem"))
    for problem in read.problems:
        typer.echo(f"  {problem}")


COMMANDS: Commands = {"open": open_window, "demo": demo, "inspect": inspect}
