"""The command that proposes tags from what the pictures show."""

from typing import Annotated

import typer

from tagfix_app.cli.options import Cluster, Jobs, ModelDir
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv, say


@on_collection
def propose_tags(
    target: Target,
    limit: Annotated[int, typer.Option(metavar="N", min=0, help="At most so many.")] = 40,
    add: Annotated[bool, typer.Option("--add", help="Add them as tags, for the next run to find.")] = False,
    model_dir: ModelDir = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Print the everyday names that the pictures show and the collection lacks, the commonest first."""
    with target.opened(jobs=jobs, cluster=cluster) as (project, progress):
        settings = {"model_dir": model_dir} if model_dir else {}
        found = project.propose_tags(limit, progress=progress, **settings)
        print_csv(["tag", "images"], ([each.tag, each.images] for each in found))
        if not found:
            say("The pictures plainly show none of the built-in names that the collection lacks.")
        elif add:
            project.vocabulary.add([each.tag for each in found])
            say("They are tags now: `tagfix run` finds their images, and `tagfix undo` takes them back.")
