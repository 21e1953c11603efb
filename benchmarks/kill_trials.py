"""For each command: the state that it starts from, and what must hold however it ends."""

import json
import os
import random
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

import tagfix
from kill_child import fork

TAGS = ("red", "green", "blue", "striped")
ITERATIONS = 3
"""The third drops the model of the first."""
RELEASED = Path(__file__).parents[1] / "tests/promises/projects"
LEARN = ("--image-view", "classic", "--jobs", "1")


class Damage(Exception):
    pass


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Damage(fault)


def draw(folder: Path, count: int, sidecars: bool, chance: random.Random) -> None:
    """Small images whose tags show in their pixels. One tag in six is wrong, and some images have none."""
    folder.mkdir(parents=True)
    lines = []
    for number in range(count):
        true = [chance.random() < 0.5 for _ in TAGS]
        pixels = np.random.default_rng(number).integers(0, 60, (24, 24, 3)) + 150 * np.array(true[:3])
        pixels[::4] *= not true[3]
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
        tags = [tag for tag, there in zip(TAGS, true, strict=True) if there != (chance.random() < 1 / 6)]
        lines.append(json.dumps({"file_name": f"{number}.png", "tags": tags}) + "\n")
        if sidecars and tags:
            (folder / f"{number}.txt").write_bytes(", ".join(tags).encode() + b"\r\n")
    if not sidecars:
        (folder / "metadata.jsonl").write_text("".join(lines))


def write_verdicts(path: Path, images: range, chance: random.Random) -> Path:
    rows = (
        f"{n}.png,{tag},{chance.choice(['yes', 'no'])}\n" for n in images for tag in chance.sample(TAGS, 2)
    )
    path.write_text("image,tag,present\n" + "".join(rows))
    return path


class Trial:
    """`check` raises `Damage`, or says how far the command had come."""

    name: str

    def __init__(self, folder: Path, count: int, sidecars: bool, chance: random.Random) -> None:
        self.folder, self._work, self._start = folder, folder / "work", folder / "start"
        self.photos = self._work / "photos"
        os.environ["TAGFIX_PROJECTS"] = str(self._work / "projects")
        self.command = self.set_up(folder, count, sidecars, chance)
        shutil.copytree(self._work, self._start)
        self.old_files, self.old_verdicts = self.files(), self.verdicts()
        self.rehearsal = fork(self.command)
        require(self.rehearsal.status == 0, self.rehearsal.output)
        self.new_files, self.new_verdicts = self.files(), self.verdicts()
        self.new_suggestions = self.suggestions()

    def set_up(self, folder: Path, count: int, sidecars: bool, chance: random.Random) -> list[object]:
        draw(self.photos, count, sidecars, chance)
        self.do("review", self.photos, write_verdicts(folder / "first.csv", range(count // 4), chance))
        return self.prepare(write_verdicts(folder / "more.csv", range(count // 8, count), chance))

    def prepare(self, more_verdicts: Path) -> list[object]:
        raise NotImplementedError

    def check(self, hinder: Callable[[list[object]], object]) -> str:
        raise NotImplementedError

    def reset(self) -> None:
        shutil.rmtree(self._work)
        shutil.copytree(self._start, self._work)

    def needed_paths(self) -> list[Path]:
        """The command cannot do its work if one of them is read-only."""
        (database,) = self._work.rglob("project.sqlite")
        return [database, database.parent]

    def do(self, *command: object) -> None:
        ended = fork(command)
        require(ended.status == 0, f"`{command[0]}` fails: {ended.output}")

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.photos.iterdir() if path.is_file()}

    def verdicts(self, collection: Path | None = None) -> set[tuple[str, ...]]:
        with tagfix.open(collection or self.photos, read_only=True) as project:
            return {(v.image, v.tag, v.present, v.source) for v in project.history.verdicts()}

    def suggestions(self) -> list[tuple[str, str, float]]:
        with tagfix.open(self.photos, read_only=True) as project:
            return [(s.image, s.tag, s.probability) for s in project.suggestions()]


class Run(Trial):
    name = "run"

    def prepare(self, more_verdicts: Path) -> list[object]:
        return ["run", self.photos, *LEARN, "--iterations", ITERATIONS]

    def check(self, hinder: Callable[[list[object]], object]) -> str:
        require(self.files() == self.old_files, "a file of the collection has changed")
        require(self.verdicts() == self.old_verdicts, "the verdicts have changed")
        with tagfix.open(self.photos) as project:
            stored = len(project.iterations)
        if stored < ITERATIONS:
            self.do(*self.command[:-1], ITERATIONS - stored)
        require(self.suggestions() == self.new_suggestions, "going on gives other suggestions")
        return {0: "not begun", ITERATIONS: "done"}.get(stored, "midway")


class Review(Trial):
    name = "review"

    def prepare(self, more_verdicts: Path) -> list[object]:
        return ["review", self.photos, more_verdicts]

    def check(self, hinder: Callable[[list[object]], object]) -> str:
        verdicts = self.verdicts()
        require(self.files() == self.old_files, "a file of the collection has changed")
        require(verdicts in (self.old_verdicts, self.new_verdicts), "the verdicts are neither all nor none")
        self.do(*self.command)
        require(self.verdicts() == self.new_verdicts, "a second try lacks verdicts")
        return "done" if verdicts == self.new_verdicts else "not begun"


class Migration(Trial):
    """A project of an earlier release is migrated by the first command that writes to it."""

    name = "redo, on a format 1 or 2 project"

    def set_up(self, folder: Path, count: int, sidecars: bool, chance: random.Random) -> list[object]:
        self._format = 1 + sidecars
        shutil.copytree(RELEASED / f"format-{self._format}", self.photos)
        (self.photos / "tagfix").rename(self.photos / ".tagfix")
        (self._database,) = self.photos.rglob("project.sqlite")
        self._old_database, self._old_suggestions = self._database.read_bytes(), self.suggestions()
        return ["redo", self.photos]

    def needed_paths(self) -> list[Path]:
        """None: a project that is read-only goes on in a copy."""
        return []

    def check(self, hinder: Callable[[list[object]], object]) -> str:
        migrated = self._database.read_bytes() != self._old_database
        kept = self._database.with_name(f"project.format-{self._format}.sqlite")
        require(not migrated or kept.read_bytes() == self._old_database, "the old file was not kept")
        require(self.files() == self.old_files, "a file of the collection has changed")
        with tagfix.open(self.photos):
            pass
        verdicts = self.verdicts()
        require(verdicts in (self.old_verdicts, self.new_verdicts), "the verdicts have changed")
        require(self.suggestions() == self._old_suggestions, "the suggestions have changed")
        return "done" if verdicts == self.new_verdicts else "midway" if migrated else "not begun"


class Move(Migration):
    """Out of `.tagfix/`, and then through the migration."""

    name = "space --move"

    def set_up(self, folder: Path, count: int, sidecars: bool, chance: random.Random) -> list[object]:
        super().set_up(folder, count, sidecars, chance)
        self._before_export = json.loads((self.photos / "expected.txt").read_bytes())["before_export"]
        return ["space", self.photos, "--move"]

    def needed_paths(self) -> list[Path]:
        return [self.photos]

    def check(self, hinder: Callable[[list[object]], object]) -> str:
        begun, done = bool(tagfix.projects()), not any(self.photos.glob(".tagfix*/"))
        for _ in range(2):
            require(self.verdicts() == self.old_verdicts, "the verdicts have changed")
            require(self.suggestions() == self._old_suggestions, "the suggestions have changed")
            self.do(*self.command)
        require(self.files().keys() == self.new_files.keys(), "a second try leaves a stray file")
        require(not any(self.photos.glob(".tagfix*/")), "a second try leaves a project inside")
        self.do("restore", self.photos)
        require(self.files()["metadata.jsonl"].decode() == self._before_export, "the backup is lost")
        return "done" if done else "midway" if begun else "not begun"


class Copy(Trial):
    """The first command that writes to a copy of a collection copies its project."""

    name = "undo, on a copy"

    def prepare(self, more_verdicts: Path) -> list[object]:
        self.do("run", self.photos, *LEARN, "--iterations", 1)
        self.do("review", self.photos, more_verdicts)
        self._original, self.photos = self.photos, shutil.copytree(self.photos, self._work / "copy")
        return ["undo", self.photos]

    def needed_paths(self) -> list[Path]:
        return [self._work / "projects"]

    def check(self, hinder: Callable[[list[object]], object]) -> str:
        begun, verdicts = len(tagfix.projects()) > 1, self.verdicts()
        require(verdicts in (self.old_verdicts, self.new_verdicts), "the verdicts have changed")
        if verdicts == self.old_verdicts:
            self.do(*self.command)
        require(self.suggestions() == self.new_suggestions, "a second try gives other suggestions")
        require(self.verdicts(self._original) == self.old_verdicts, "the original has changed")
        return "done" if verdicts == self.new_verdicts else "midway" if begun else "not begun"


class Export(Trial):
    name = "export --in-place"

    def prepare(self, more_verdicts: Path) -> list[object]:
        self.do("run", self.photos, *LEARN, "--iterations", 1)
        self.old_suggestions = self.suggestions()
        self._checks = 0
        return ["export", self.photos, "--in-place", "--accept-above", 0.5]

    def check(self, hinder: Callable[[list[object]], object]) -> str:
        files = self._whole_files()
        self._checks += 1
        if self._checks % 3 == 1:
            hinder(["restore", self.photos])
            self._whole_files()
        elif self._checks % 3 == 2:
            self.do(*self.command)
            require(self.files() == self.new_files, "a second export does not finish the first")
        while (ended := fork(["restore", self.photos])).status == 0:
            pass
        require("no in-place export" in ended.output, f"`restore` fails: {ended.output}")
        require(self.files() == self.old_files, "restore gives other bytes, or leaves a stray file")
        require(self.verdicts() == self.old_verdicts, "restore leaves other verdicts")
        require(self.suggestions() == self.old_suggestions, "restore leaves other suggestions")
        return "not begun" if files == self.old_files else "done" if files == self.new_files else "midway"

    def _whole_files(self) -> dict[str, bytes]:
        files = {name: content for name, content in self.files().items() if not name.endswith(".tmp")}
        # That of an export which is cut short and then read again names only the guesses that were written.
        for name in {*files, *self.old_files} - {".tagfix-id"}:
            whole = (self.old_files.get(name), self.new_files.get(name))
            require(files.get(name) in whole, f"{name} is neither old nor new")
        require(self.old_verdicts <= self.verdicts(), "a verdict is lost")
        return files
