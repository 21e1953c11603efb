"""Starts the window."""

from pathlib import Path

from tagfix import ReadOptions
from tagfix_app.gui.shell.requirements import require_qt


def open_window(
    collection: Path | None = None,
    *,
    project: Path | None = None,
    options: ReadOptions | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> int:
    """Return the exit status once it is closed. Raises `TagfixError` if this system cannot show it."""
    require_qt()
    from tagfix_app.gui.shell.application import running
    from tagfix_app.gui.shell.request import Request

    request = Request(collection, project, options or ReadOptions()) if collection else None
    with running(request, jobs, cluster) as (application, _):
        return application.exec()
