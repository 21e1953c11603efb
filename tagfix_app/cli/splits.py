"""The command for a data set's splits."""

from typing import Annotated

import typer

from tagfix.wording import counted
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv, say


@on_collection
def splits(
    target: Target,
    bring_in: Annotated[
        bool, typer.Option("--bring-in", help="Copy the verdicts of splits that were opened alone.")
    ] = False,
) -> None:
    """Print a data set's splits as CSV."""
    with target.opened(read_only=not bring_in) as (project, progress):
        if bring_in:
            review = project.bring_in_verdicts(progress=progress)
            for note in review.notes:
                say(note)
            say(f"Brought in {counted(review.recorded, 'verdict')}.")
        marked = project.protected_splits, project.splits_reviewed_alone()
        print_csv(
            ["split", "images", "protected", "verdicts_to_bring_in"],
            (
                [name, count, *("yes" if name in names else "no" for names in marked)]
                for name, count in project.splits.items()
            ),
        )
