"""Opens the window in a process of its own, so that the library needs no Qt and a kernel no event loop."""

import subprocess
import sys
from pathlib import Path

from tagfix.errors import TagfixError


def show_window(source: Path, project: Path) -> None:
    """Returns when the window is closed. The project remembers how its source is read."""
    command = [sys.executable, "-P", "-m", "tagfix_app", "open", str(source), "--project", str(project)]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if ended.returncode:
        cause = " ".join(ended.stderr.decode(errors="replace").split())[-500:]
        raise TagfixError(f"the window failed: {cause or f'status {ended.returncode}'}")
