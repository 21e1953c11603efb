"""The commands that open the window, on a collection or on the demo."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import tagfix
from tagfix_app.cli.options import Cluster, Jobs
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import progress_display
from tagfix_app.demo_folder import default_demo_folder


@partial(on_collection, required=False)
def open(target: Target, jobs: Jobs = None, cluster: Cluster = None) -> None:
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
