"""The command that finds images by words or examples."""

from typing import Annotated

import typer

from tagfix_app.cli.options import (
    ImageViews,
    Jobs,
    ModelDir,
    Views,
    Where,
    changed_settings,
)
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv


@on_collection
def search(
    target: Target,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDS]", help="What the images show.")
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(metavar="IMAGE", help="An example, of the collection or any file; may be repeated."),
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=0, help="At most so many.")] = None,
    where: Where = None,
    encode: Annotated[
        bool, typer.Option("--encode", help="Compute SigLIP's features where they are missing.")
    ] = False,
    image_view: ImageViews = None,
    view: Views = None,
    model_dir: ModelDir = None,
    jobs: Jobs = None,
) -> None:
    """Print the images that fit some words, or that look like examples, the best first."""
    with target.opened(read_only=True, jobs=jobs) as (project, progress):
        settings = changed_settings(project, image_view, view, model_dir=model_dir and str(model_dir))
        # Examples need only the features that a run would compute anyway.
        found = project.search(
            " ".join(words or ()),
            like=like or (),
            where=where,
            limit=limit,
            encode=encode or bool(like),
            progress=progress,
            **settings,
        )
    print_csv(["image", "score"], zip(found.paths(), found.scores.tolist(), strict=True))
