"""Plays a random history on a real project, beside a simple model that knows each picture by itself."""

import io
import json
import random
from dataclasses import dataclass, field
from itertools import count

from PIL import Image

import tagfix
from tagfix import TagfixError, Verdict

SHARED_TAGS = ("cat", "dog", "tree")
SIDE = 12


@dataclass(eq=False)
class Picture:
    pixels: bytes
    path: str
    in_file: list[str]
    events: list[list] = field(default_factory=list)
    """All that was read or decided about it, in order, each with the step that can undo it."""
    copied: bool = False
    retouched: bool = False

    def start_anew(self):
        self.events = [[None, "read", tag, None] for tag in self.in_file]

    def replay(self, undone):
        """Today's name of each tag that was read, and the verdicts that stand."""
        given, answers = {}, {}
        for place, (step, kind, tag, value) in enumerate(self.events):
            if step in undone:
                continue
            if kind == "read":
                given[place] = tag
            elif kind == "verdict":
                answers[tag] = value
            elif kind == "rename":
                given = {read: value if name == tag else name for read, name in given.items()}
                if (moved := answers.pop(tag, None)) is not None:
                    answers[value] = moved or bool(answers.get(value))
        return given, answers

    def tags(self, undone):
        given, answers = self.replay(undone)
        tags = {tag for tag in given.values() if answers.get(tag) is not False}
        return (tags | {tag for tag, present in answers.items() if present}) - {None}


class History:
    def __init__(self, folder, seed):
        self.folder, self.chance, self.numbers = folder, random.Random(seed), count()
        self.sidecars, self.suffix = seed % 2 == 0, ("png", "bmp")[seed // 2 % 2]
        self.pictures, self.done, self.redoable, self.undone = [], [], [], set()
        self.earlier_files, self.notes, self.played = [], [], []
        self.progress = tagfix.Progress(on_note=self.notes.append)
        self.subfolder, self.unread = "10_in", False
        for _ in range(4):
            self.add()
        self.save_tags()
        self.project = self.open()

    def open(self):
        source = self.folder if self.sidecars else self.folder / "metadata.jsonl"
        reading = {"input_format": "sidecar", "layout": "tags"} if self.sidecars else {}
        options = tagfix.ReadOptions(separator="comma", **reading)
        return tagfix.open(source, options=options, jobs=1, progress=self.progress)

    def play(self, steps):
        decisions = {
            self.review: 5,
            self.edit: 3,
            self.undo: 2,
            self.redo: 1,
            self.export: 2,
            self.restore: 2,
        }
        on_disk = [self.rename, self.swap, self.renumber, self.rename_folder, self.copy, self.delete]
        on_disk += [self.add, self.replace, self.retouch, self.retag]
        actions = decisions | dict.fromkeys(on_disk, 1)
        try:
            for action in [*self.chance.choices(list(actions), list(actions.values()), k=steps), self.export]:
                self.played.append(action.__name__)
                if action in on_disk:
                    action()
                    self.save_tags()
                    self.unread = True
                else:
                    self.read()
                    action()
                    self.check()
        finally:
            self.project.close()

    def read(self):
        if not self.unread:
            return
        self.notes.clear()
        if self.chance.random() < 0.25:
            self.project.close()
            self.project = self.open()
        else:
            self.project.refresh(quick=self.chance.random() < 0.5, progress=self.progress)
        told = " ".join(self.notes)
        for picture in self.pictures:
            # A picture whose bytes have changed may go unrecognised, but then the user is told.
            if picture.retouched and picture.retouched in told:
                self.played.append("reported as unrecognised")
                picture.start_anew()
            picture.retouched = False
        self.unread = False
        self.check()

    def check(self):
        shown = {image.path: set(image.tags) for image in self.project.images()}
        expected = {picture.path: picture.tags(self.undone) for picture in self.pictures}
        assert shown == expected, (self.played, shown, expected)

    # What the reviewer does

    def step(self):
        self.done.append(next(self.numbers))
        self.redoable.clear()
        return self.done[-1]

    def review(self):
        picture = self.chance.choice(self.pictures)
        held = sorted(picture.tags(self.undone))
        present = not held or self.chance.random() < 0.5
        tag = self.chance.choice([*SHARED_TAGS, self.new_tag()] if present else held)
        self.project.review([Verdict(picture.path, tag, "yes" if present else "no")])
        picture.events.append([self.step(), "verdict", tag, present])

    def edit(self):
        held = sorted({tag for picture in self.pictures for tag in picture.tags(self.undone)})
        if not held:
            return
        old, scope = (
            self.chance.choice(held),
            self.chance.choice([None, self.chance.sample(self.pictures, 2)]),
        )
        new = self.chance.choice([None, self.new_tag(), *(tag for tag in SHARED_TAGS if tag != old)])
        paths = scope and [picture.path for picture in scope]
        if new is None:
            self.project.vocabulary.delete(old, paths)
        else:
            self.project.vocabulary.rename(old, new, paths)
        step = self.step()
        for picture in scope or self.pictures:
            # A no on one of two merged tags does not take away the other.
            if new and {old, new} & picture.tags(self.undone):
                answers = picture.replay(self.undone)[1]
                picture.events += [[step, "verdict", t, None] for t in (old, new) if answers.get(t) is False]
            picture.events.append([step, "rename", old, new])

    def undo(self):
        if self.project.history.undo():
            self.redoable.append(self.done.pop())
            self.undone.add(self.redoable[-1])

    def redo(self):
        if self.project.history.redo():
            self.done.append(self.redoable.pop())
            self.undone.remove(self.done[-1])

    def export(self):
        self.earlier_files += [(picture, picture.in_file) for picture in self.pictures]
        self.project.export(in_place=True)
        for picture, tags in self.load_tags():
            assert set(tags) == picture.tags(self.undone), picture.path
            picture.in_file = tags

    def restore(self):
        try:
            self.project.restore(give_up=self.chance.random() < 0.3)
        except TagfixError as error:
            assert "no in-place export" in str(error)
        for picture, tags in self.load_tags():
            assert tags == picture.in_file or (picture, tags) in self.earlier_files, picture.path
            picture.in_file = tags

    # What happens to the files

    def add(self, path=None):
        tags = [self.new_tag(), *(tag for tag in SHARED_TAGS if self.chance.random() < 0.5)]
        del tags[1 : None if "edit" in self.played else 1]
        picture = Picture(self.chance.randbytes(3 * SIDE * SIDE), path or self.free_path(), tags)
        picture.start_anew()
        self.pictures.append(picture)
        self.save_pixels(picture)

    def delete(self):
        if len(self.pictures) > 2 and not (picture := self.chance.choice(self.pictures)).copied:
            self.pictures.remove(picture)
            (self.folder / picture.path).unlink()
            return picture.path

    def replace(self):
        if path := self.delete():
            self.add(path)

    def copy(self):
        """Read before and after, since a copy of a file that then goes is that file, moved."""
        self.read()
        if "edit" in self.played:
            return
        original = self.chance.choice(self.pictures)
        copy = Picture(original.pixels, self.free_path(), list(original.in_file), copied=True)
        original.copied = True
        copy.start_anew()
        (self.folder / copy.path).write_bytes((self.folder / original.path).read_bytes())
        self.pictures.append(copy)
        self.save_tags()
        self.unread = True
        self.read()

    def retouch(self):
        self.read()
        if not (picture := self.chance.choice(self.pictures)).copied:
            picture.pixels = bytes(min(255, value + 2) for value in picture.pixels)
            picture.retouched = picture.path
            self.save_pixels(picture)

    def retag(self):
        self.read()
        picture = self.chance.choice(self.pictures)
        if (
            set(picture.in_file) != picture.tags(self.undone)
            or self.chance.random() < 0.5
            or not picture.in_file
        ):
            picture.in_file = [*picture.in_file, tag := self.new_tag()]
            picture.events.append([None, "read", tag, None])
            return
        tag = self.chance.choice(picture.in_file)
        picture.in_file = [other for other in picture.in_file if other != tag]
        given, answers = picture.replay(self.undone)
        for place in [place for place, name in given.items() if name == tag]:
            picture.events[place][1] = "gone"
        if answers.get(tag):
            picture.events.append([None, "verdict", tag, None])

    def rename(self):
        self.move({self.chance.choice(self.pictures): self.free_path()})

    def swap(self):
        first, second = self.chance.sample(self.pictures, 2)
        self.move({first: second.path, second: first.path})

    def renumber(self):
        self.delete()
        in_order = sorted(self.pictures, key=lambda picture: picture.path)
        self.move({picture: self.numbered(number) for number, picture in enumerate(in_order)})

    def rename_folder(self):
        old, self.subfolder = self.subfolder, f"{next(self.numbers) + 20}_in"
        (self.folder / self.subfolder).mkdir()
        self.move({picture: picture.path.replace(old, self.subfolder) for picture in self.pictures})

    def move(self, paths):
        """By renaming, or as some tools do it: by writing each file anew."""
        anew = self.chance.random() < 0.4
        aside = {p: (self.folder / p.path).rename(self.folder / f"aside-{n}") for n, p in enumerate(paths)}
        for picture, file in aside.items():
            picture.path = paths[picture]
            if anew and not picture.copied:
                (self.folder / picture.path).write_bytes(file.read_bytes())
                file.unlink()
            else:
                file.rename(self.folder / picture.path)

    # The files

    def new_tag(self):
        return f"t{next(self.numbers)}"

    def numbered(self, number):
        return f"{self.subfolder}/{number}.{self.suffix}"

    def free_path(self):
        taken = {picture.path for picture in self.pictures}
        return self.chance.choice(
            [path for n in range(len(taken) + 2) if (path := self.numbered(n)) not in taken]
        )

    def save_pixels(self, picture):
        content = io.BytesIO()
        Image.frombytes("RGB", (SIDE, SIDE), picture.pixels).save(content, self.suffix)
        (self.folder / self.subfolder).mkdir(exist_ok=True)
        (self.folder / picture.path).write_bytes(content.getvalue())

    def save_tags(self):
        if not self.sidecars:
            in_order = sorted(self.pictures, key=lambda picture: picture.path)
            rows = [json.dumps({"file_name": p.path, "tags": p.in_file}) + "\n" for p in in_order]
            (self.folder / "metadata.jsonl").write_text("".join(rows))
            return
        for stale in self.folder.glob("*_in/*.txt"):
            stale.unlink()
        for picture in self.pictures:
            (self.folder / picture.path).with_suffix(".txt").write_text(", ".join(picture.in_file) + "\n")

    def load_tags(self):
        if not self.sidecars:
            rows = map(json.loads, (self.folder / "metadata.jsonl").read_text().splitlines())
            tags = {row["file_name"]: row["tags"] for row in rows}
            return [(picture, tags[picture.path]) for picture in self.pictures]
        texts = [(self.folder / picture.path).with_suffix(".txt").read_text() for picture in self.pictures]
        return [(p, text.replace(",", " ").split()) for p, text in zip(self.pictures, texts, strict=True)]
