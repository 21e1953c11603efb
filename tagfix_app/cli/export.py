"""The commands that write files."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

import tagfix
from tagfix.wording import counted
from tagfix_app.cli.options import (
    Where,
)
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import deliver, require_new, say


@on_collection
def export(
    target: Target,
    out: Annotated[Path | None, typer.Option(metavar="PATH", help="A new file or folder.")] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Change the collection's own files, after a backup.")
    ] = False,
    format: Annotated[
        str | None, typer.Option("--format", metavar="FORMAT", help="If not the one that --out implies.")
    ] = None,
    accept_above: Annotated[
        float | None, typer.Option(metavar="P", help="Also apply the suggestions at P or more.")
    ] = None,
    where: Where = None,
    with_images: Annotated[
        bool, typer.Option("--with-images", help="Copy the image files too. Needs --out.")
    ] = False,
    keep_metadata: Annotated[
        bool,
        typer.Option(
            "--keep-metadata", help="Copy images byte for byte, with their GPS position and old keywords."
        ),
    ] = False,
    without_leaks: Annotated[
        bool, typer.Option("--without-leaks", help="Keep each group of duplicates in one split. Needs --out.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the difference.")] = False,
    changes: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="List each change, and who decided it.")
    ] = None,
) -> None:
    """Write the tags with the verdicts applied."""
    require_new(changes)
    with target.opened(read_only=dry_run or not in_place, refresh=False) as (project, progress):
        plan = project.export(
            out,
            in_place=in_place,
            format=format,
            accept_above=accept_above,
            where=where,
            with_images=with_images,
            keep_metadata=keep_metadata,
            without_leaks=without_leaks,
            dry_run=True,
            progress=progress,
        )
        for loss in plan.losses:
            say(f"Not kept: {loss}")
        for warning in plan.warnings:
            say(f"Warning: {warning}")
        # First, so that a list that cannot be saved stops the export before a file is changed.
        if changes:
            deliver(plan.changes_csv(), changes, "utf-8-sig")
        try:
            if not dry_run:
                plan.write(progress)
        except BaseException:
            if changes:
                changes.unlink()
            raise
    for sentence in plan.skipped:
        say(f"Not written: {sentence}")
    summary = f"{counted(len(plan.changes), 'change')} in {counted(len(plan.files), 'file')}"
    if dry_run:
        for image, own in groupby(plan.changes, lambda change: change.image):
            typer.echo(f"{image}: {', '.join(map(str, own))}")
        say(f"Would write {summary}.")
    else:
        typer.echo(f"Wrote {summary}.")
        if plan.failed:
            raise typer.Exit(1)


@on_collection
def restore(
    target: Target,
    give_up: Annotated[
        bool, typer.Option("--give-up", help="Put back what can be, and do not try this export again.")
    ] = False,
) -> None:
    """Undo the last in-place export."""
    with target.opened(refresh=False) as (project, progress):
        result = project.restore(give_up=give_up, progress=progress)
    typer.echo(f"Restored {counted(len(result.files), 'file')}.")
    for path in result.changed_since:
        cause = "another program changed it" if path.exists() else "it has been moved or deleted"
        say(f"{path}: left as it is, since {cause} after the export")
    if result.changed_since:
        again = "" if result.finished else "; the next restore tries again, and --give-up passes over them"
        raise tagfix.TagfixError(f"the earlier content of those files is kept in {result.backup}{again}")
