"""The command that writes the report."""

from pathlib import Path
from typing import Annotated

import typer

from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import deliver, require_new


@on_collection
def report(
    target: Target,
    out: Annotated[Path | None, typer.Option(metavar="FILE.html", help="A new file.")] = None,
    thumbnails: Annotated[bool, typer.Option(help="Show examples of the changed images.")] = True,
) -> None:
    """Write what was changed, the audit and how the learning went as one HTML page."""
    require_new(out)
    with target.opened(read_only=True) as (project, _):
        page = project.inspector.report_html(thumbnails=thumbnails)
    deliver(page, out)
