"""The commands for reviewing without the window."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tagfix
from tagfix.wording import counted
from tagfix_app.cli.options import (
    Folder,
    Text,
    Where,
)
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import by_rules, deliver, say

if TYPE_CHECKING:
    from tagfix.checklist import Checklists


@on_collection
def suggestions(
    target: Target,
    min_probability: Annotated[
        float | None, typer.Option(metavar="P", help="The floor: 0.5 for likely, none for informative.")
    ] = None,
    order: Annotated[
        str,
        typer.Option(
            metavar="likely|informative|similar", help="Errors to fix, questions that teach, or by likeness."
        ),
    ] = "likely",
    limit: Annotated[int | None, typer.Option(metavar="N", min=0, help="At most so many.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="NAME", help="Only this tag.")] = None,
    action: Annotated[str | None, typer.Option(metavar="add|remove", help="Only these changes.")] = None,
    folder: Folder = None,
    text: Text = None,
    state: Annotated[
        str,
        typer.Option(metavar="open|accepted|rejected|unsure|flagged|disputed|any", help="Only these pairs."),
    ] = "open",
    disagreement: Annotated[bool, typer.Option("--disagreement", help="Only where views disagree.")] = False,
    spreadsheet: Annotated[
        bool | None,
        typer.Option(
            "--spreadsheet/--exact",
            help="Put an apostrophe before names that look like formulas; the default for informative.",
        ),
    ] = None,
    where: Where = None,
    whole_images: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="With --order informative: all the rows of N images' checklists."
        ),
    ] = None,
) -> None:
    """Print the suggested changes as CSV."""
    chooses_pairs = (min_probability, limit, tag, action, state, disagreement) != (*[None] * 4, "open", False)
    if whole_images is not None and (order != "informative" or chooses_pairs):
        raise typer.BadParameter(
            "--whole-images goes with --order informative, and of the filters only with --folder, --text "
            "and --where"
        )
    with target.opened(read_only=True) as (project, _):
        if not project.iterations and state != "disputed":
            raise tagfix.TagfixError(
                f"{project.source}: nothing has been learned yet; start with `tagfix run`"
            )
        found: tagfix.Suggestions | Checklists
        if whole_images is not None:
            found = project.checklists(whole_images, folder=folder, text=text, where=where)
        else:
            found = project.suggestions(
                min_probability=min_probability,
                order=order,
                limit=limit,
                tag=tag,
                action=action,
                folder=folder,
                text=text,
                where=where,
                state=state,
                disagreement=disagreement,
            )
    found.write_csv(sys.stdout, spreadsheet=order == "informative" if spreadsheet is None else spreadsheet)


@on_collection
def review(
    target: Target,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="VERDICTS.csv...", help="image,tag,present, and optionally source,reviewer,time,look."
        ),
    ],
    verdict_encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The verdict files' encoding, if not UTF-8.")
    ] = None,
    settle: Annotated[
        bool, typer.Option("--settle", help="Make them final, whatever other reviewers say.")
    ] = False,
) -> None:
    """Record verdicts from CSV files: all of them, or none."""
    with target.opened() as (project, _):
        result = project.review_files(*files, encoding=verdict_encoding, settle=settle)
        disputed = len(project.team.disputes())
    for name in result.new_tags:
        say(f"New tag: {name!r}")
    for standing, overruled in result.conflicts:
        say(
            f"Conflict on {standing.image}, {standing.tag}: {standing.present} by {standing.reviewer} stands "
            f"over {overruled.present} by {overruled.reviewer}"
        )
    if disputed:
        say(f"{counted(disputed, 'disputed pair')} in all: `tagfix check` says who said what.")
    for note in result.notes:
        say(note)
    typer.echo(f"Recorded {counted(result.recorded, 'verdict')}{by_rules(result)}.")


@on_collection
def verdicts(
    target: Target, out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new file.")] = None
) -> None:
    """Print the verdicts as CSV that `review` reads."""
    with target.opened(read_only=True) as (project, _):
        text = project.history.verdicts_csv()
    deliver(text, out, "utf-8-sig")


@on_collection
def undo(target: Target) -> None:
    """Take back the last review or edit."""
    with target.opened() as (project, _):
        step = project.history.undo()
    typer.echo(f"Undone: {step.label}" if step else "There is nothing to undo.")


@on_collection
def redo(target: Target) -> None:
    """Bring back what was last undone."""
    with target.opened() as (project, _):
        step = project.history.redo()
    typer.echo(f"Redone: {step.label}" if step else "There is nothing to redo.")
