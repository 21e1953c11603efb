"""The command that says where in the pictures the tags are seen."""

from pathlib import Path
from typing import Annotated

import typer

from tagfix import places
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv


@on_collection
def locate(
    target: Target,
    pairs: Annotated[
        Path, typer.Argument(metavar="PAIRS.csv", help="A table with the columns image and tag.")
    ],
) -> None:
    """Print where each tag is seen in each image, as CSV.

    The point and the box are shares of the upright picture. They are empty where no place stands out.
    """
    asked, columns = places.read_pairs(pairs), places.Place._fields
    with target.opened(read_only=True) as (project, progress):
        found = project.locate(asked, progress=progress)
    rows = ([*pair, *(place or [None] * len(columns))] for pair, place in zip(asked, found, strict=True))
    print_csv(["image", "tag", *columns], rows)
