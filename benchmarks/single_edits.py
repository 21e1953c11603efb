"""Times runs of single edits in one collection, to show that an edit costs no more after thousands."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import tagfix

Edit = Callable[[tagfix.Project, int], object]
EDITS: dict[str, Edit] = {
    "A verdict": lambda project, n: project.review([tagfix.Verdict(f"{n}.jpg", "kind 1", "yes")]),
    "Adding a new tag": lambda project, n: project.edit.tags([f"{n}.jpg"], add=["new"]),
    "A caption": lambda project, n: project.edit.caption(f"{n}.jpg", f"Photo {n}."),
    "An order": lambda project, n: project.edit.reorder(f"{n}.jpg", ["photo"]),
    "An exclusion": lambda project, n: project.exclude([f"{n}.jpg"]),
    "A rename": lambda project, n: project.vocabulary.rename(f"own {n}", f"renamed {n}"),
}


def seconds(edit: Edit, count: int, images: int, scratch: Path | None) -> float:
    """Processor time, since the wait for the disk is the same for every edit."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        rows = (
            {"file_name": f"{n}.jpg", "tags": [f"kind {n % 20}", "photo", f"own {n}"]} for n in range(images)
        )
        table = Path(folder, "metadata.jsonl")
        table.write_text("\n".join(map(json.dumps, rows)))
        with tagfix.open(table, project=Path(folder, ".project")) as project:
            started = time.process_time()
            for number in range(count):
                edit(project, number)
            return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=5000, help="and as many images")
    parser.add_argument("--scratch", type=Path, help="a folder in memory saves the wait for the disk")
    options = parser.parse_args()
    print(
        f"| Edit | Each of {options.edits // 10:,} | Each of {options.edits:,} | Ten times the edits take |"
    )
    print("|---|---|---|---|")
    for name, edit in EDITS.items():
        few, many = (
            seconds(edit, n, options.edits, options.scratch) / n for n in (options.edits // 10, options.edits)
        )
        print(f"| {name} | {1000 * few:.1f} ms | {1000 * many:.1f} ms | {10 * many / few:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
