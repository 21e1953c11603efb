"""Draws the demo's collection, cleans it with the real engine, and counts what was found."""

import json
from dataclasses import dataclass
from pathlib import Path

from tagfix.demo.scenes import draw_collection
from tagfix.errors import TagfixError
from tagfix.files import replace_file, writing
from tagfix.inspection import inspect
from tagfix.progress import Progress
from tagfix.project import AnyPath
from tagfix.project import open as open_project

PLANTED_FILE = ".planted-errors.json"


@dataclass(frozen=True)
class Demo:
    """The demo's collection, and how many of its planted errors were found."""

    folder: Path
    images: int
    planted: int
    """How many tags were left off or wrongly put on."""
    found: int
    """How many of those are suggested at 0.5 or more, or have been accepted."""
    mistaken: int
    """How many other changes are."""

    def __str__(self) -> str:
        return (
            f"Found {self.found} of the {self.planted} planted errors in {self.images} images, "
            f"with {self.mistaken} mistaken suggestions."
        )


def run_demo(folder: AnyPath, *, progress: Progress | None = None) -> Demo:
    """Make the demo in a new or empty folder, or go on with the one that is there."""
    folder, progress = Path(folder), progress or Progress()
    errors = _drawn(folder, progress)
    with open_project(folder, progress=progress) as project:
        if not project.iterations:
            project.run(image_views=("classic",), progress=progress)
        changes = {
            (s.image, s.tag) for state in ("open", "accepted") for s in project.suggestions(state=state)
        }
    planted = {(image, tag) for image, tags in errors.items() for tag in tags}
    return Demo(folder, len(errors), len(planted), len(changes & planted), len(changes - planted))


def _drawn(folder: Path, progress: Progress) -> dict[str, list[str]]:
    """The planted errors of each image. The learner never sees them."""
    record = folder / PLANTED_FILE
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not record.exists():
            if any(folder.iterdir()):
                raise TagfixError(f"{folder}: this folder is not empty; give the demo a new one")
            # An empty record marks the folder as the demo's, should the drawing be interrupted.
            replace_file(record, b"{}")
        if not (planted := json.loads(record.read_bytes())):
            truth = draw_collection(folder, progress=progress)
            planted = {item.path: sorted(truth[item.path] ^ set(item.tags)) for item in inspect(folder).items}
            replace_file(record, json.dumps(planted).encode())
    return planted
