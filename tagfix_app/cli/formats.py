"""The command that says how a collection is read."""

import json
from typing import Annotated

import typer

import tagfix
from tagfix.wording import counted
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import progress_display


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
