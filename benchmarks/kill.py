"""Kills `run`, `review`, `export --in-place`, a migration, a move and a copy at random moments.

Half of the moments are spread over the whole command, and half follow closely on a commit or a rename.
Each command also meets a full disk and files that cannot be written. Half of the trials use sidecar
files, and half one metadata.jsonl. The exit status is 1 if anything was damaged or lost.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

from kill_child import CRASHED, Ended, call, die_in, fill_disk, fork, limit_file_size, obey_permissions
from kill_trials import (
    LEARN,
    Copy,
    Damage,
    Export,
    Migration,
    Move,
    Review,
    Run,
    Trial,
    draw,
    require,
    write_verdicts,
)
from tagfix import TagfixError

AFTER_A_WRITE_SECONDS = (1e-5, 1e-2)
"""A rename takes microseconds and a commit milliseconds, so the delay is drawn on a log scale."""
SMALL_DISK_BYTES = 256 << 20


class Hardships:
    def __init__(self, trial: Trial, chance: random.Random, small_disk: Path | None) -> None:
        self._trial, self._chance, self._small_disk = trial, chance, small_disk

    def killed(self) -> None:
        # A command that ends before its moment does not count.
        while not (ended := self.kill(self._trial.command)).killed:
            require(ended.status == 0, ended.output)
            self._trial.reset()

    def kill(self, command: list[object]) -> Ended:
        rehearsal, share = self._trial.rehearsal, self._chance.random()
        if self._chance.random() < 0.5:
            return fork(command, lambda: die_in(share * rehearsal.seconds))
        kind = self._chance.choice(sorted(rehearsal.writes))
        chosen = kind, self._chance.randint(1, rehearsal.writes[kind])
        shortest, longest = AFTER_A_WRITE_SECONDS
        delay = shortest * (longest / shortest) ** share
        return fork(command, on_write=lambda *write: write == chosen and die_in(delay))

    def full_disk(self) -> None:
        room = round(2 ** self._chance.uniform(10, 19))
        if self._small_disk:
            with fill_disk(self._small_disk, room):
                _require_clear_end(fork(self._trial.command))
        else:
            _require_clear_end(fork(self._trial.command, lambda: limit_file_size(room)))

    def unwritable(self) -> None:
        trial = self._trial
        changed = [name for name, old in trial.old_files.items() if trial.new_files[name] != old]
        paths = trial.needed_paths()
        if changed := [name for name in changed if name != ".tagfix-id"]:
            paths += [trial.photos, *(trial.photos / name for name in self._chance.choices(changed, k=2))]
        path = self._chance.choice(paths)
        mode = path.stat().st_mode
        path.chmod(mode & ~0o222)
        ended = fork(trial.command, obey_permissions)
        path.chmod(mode)
        require(ended.status, f"{path.name} was read-only, and the command did not mind")
        _require_clear_end(ended)


def _require_clear_end(ended: Ended) -> None:
    clear = ended.status != CRASHED and ended.status >= 0 and "unexpected" not in ended.output.lower()
    require(clear and "Traceback" not in ended.output, f"no clear message: {ended.output}")


def warm_up(folder: Path) -> None:
    """Load here all that the children need, so that no moment is spent on Python's start."""
    photos, chance = folder / "photos", random.Random(0)
    os.environ["TAGFIX_PROJECTS"] = str(folder / "projects")
    draw(photos, 60, True, chance)
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        call(["review", photos, write_verdicts(folder / "verdicts.csv", range(9), chance)])
        call(["run", photos, *LEARN, "--iterations", 2])
        call(["export", photos, "--in-place", "--accept-above", 0.5])


def outcomes(trial: Trial, hardships: Hardships, hardship: Callable[[], None], count: int) -> Iterator[str]:
    for _ in range(count):
        trial.reset()
        try:
            hardship()
            yield trial.check(hardships.kill)
        except (Damage, TagfixError) as damage:
            print(f"{trial.name}, {hardship.__name__}: {damage}", file=sys.stderr)
            yield "DAMAGED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="for each command")
    parser.add_argument("--faults", type=int, default=20, help="of each other kind, for each command")
    parser.add_argument("--images", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--small-disk",
        type=Path,
        help="a tmpfs of 16 to 256 MB to work on and fill; without it, a limit on file size stands in",
    )
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > SMALL_DISK_BYTES:
        parser.error("--small-disk will be filled, so it may hold 256 MB at most")
    chance = random.Random(options.seed)
    table: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory(dir=options.small_disk) as scratch:
        warm_up(Path(scratch))
        for kind in (Run, Review, Export, Migration, Move, Copy):
            for sidecars in (True, False):
                trial = kind(Path(tempfile.mkdtemp(dir=scratch)), options.images, sidecars, chance)
                trial.reset()
                hardships = Hardships(trial, chance, options.small_disk)
                counts = {hardships.killed: options.kills}
                counts[hardships.full_disk] = options.faults
                counts[hardships.unwritable] = options.faults if trial.needed_paths() else 0
                for hardship, count in counts.items():
                    found = outcomes(trial, hardships, hardship, (count + sidecars) // 2)
                    table[trial.name, hardship.__name__.replace("_", " ")].update(found)
                shutil.rmtree(trial.folder)
    columns = ("not begun", "midway", "done", "DAMAGED")
    print("| Command | Hardship | Trials | Nothing stored | Stopped midway | All stored | Damaged |")
    print("|---" * 7 + "|")
    for (command, name), found in table.items():
        if found:
            print(
                f"| `{command}` | {name} | {found.total()} | {' | '.join(str(found[c]) for c in columns)} |"
            )
    return int(any(found["DAMAGED"] for found in table.values()))


if __name__ == "__main__":
    sys.exit(main())
