"""Plays random histories on a real project, beside the model.

After each step, tagfix must show what the model knows. After an export, a fresh reading of the files must
equal what was shown, order included, and a second export must change nothing.
"""

import shutil
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from copy import deepcopy
from functools import wraps
from itertools import count
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import tagfix
from histories import disk
from histories.model import Event, Outcome, Picture
from tagfix import TagfixError, Verdict

SHARED_TAGS = ("cat", "dog", "tree")
PARENTS = {"cat": ["life", "pet"], "dog": ["life", "pet"], "tree": ["life"]}
CHOICE = st.integers(0, 11)
"""Chooses among whatever there is at the time, so that it stays valid while a history shrinks."""
SOME_SHARED = st.lists(st.sampled_from(SHARED_TAGS), unique=True)


def one_of(options, choice):
    return options[choice % len(options)]


def played(method):
    """Counts the step, for the report of a long run."""

    @wraps(method)
    def step(self, **arguments):
        self.played[method.__name__] += 1
        method(self, **arguments)

    return step


def decision(**strategies):
    """A step in tagfix, which first reads what has changed."""

    def decorate(method):
        @wraps(method)
        def step(self, **arguments):
            self.read()
            method(self, **arguments)
            self.check()

        return rule(**strategies)(played(step))

    return decorate


def on_disk(**strategies):
    """A step of another program, which tagfix learns of later."""

    def decorate(method):
        @wraps(method)
        def step(self, **arguments):
            method(self, **arguments)
            self.changed()

        return rule(**strategies)(played(step))

    return decorate


class History(RuleBasedStateMachine):
    played = Counter()  # noqa: RUF012
    scratch = None

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(dir=self.scratch))
        self.folder, self.subfolder, self.numbers = self.home / "photos", "in", count()
        self.project, self.unread = None, False
        self.pictures, self.arrivals, self.edits = [], [], []
        self.done, self.redoable, self.undone = [], [], set()
        self.shown, self.shown_before = {}, {}

    @initialize(
        format=st.sampled_from(list(disk.FORMATS)), tags=st.lists(SOME_SHARED, min_size=4, max_size=4)
    )
    def start(self, format, tags):
        self.played[format] += 1
        self.folder.mkdir()
        self.files = disk.FORMATS[format](self.folder)
        for number, own in enumerate(tags):
            self.new_picture(own, second_line=number % 2)
        self.changed()
        self.open()

    def teardown(self):
        try:
            if self.project and not sys.exception():
                self.export()
        finally:
            if self.project:
                self.project.close()
            shutil.rmtree(self.home)

    @property
    def options(self):
        return tagfix.ReadOptions(**self.files.options)

    def open(self):
        self.project = tagfix.open(
            self.files.source, project=self.home / "project", options=self.options, jobs=1
        )

    def changed(self):
        self.files.write({picture.path: picture.file for picture in self.pictures})
        self.unread, self.shown_before = True, {}

    def read(self, edited=None):
        """`edited` is a picture whose pixels have changed. Any other that is in doubt is a new one."""
        if not self.unread:
            return
        self.project.refresh(quick=len(self.done) % 2 == 1)
        for picture in self.arrivals:
            picture.arrive(self.edits, self.undone)
        self.unread, self.arrivals = False, []
        for doubt in self.project.doubtful_pictures():
            self.played["(answer to a doubt)"] += 1
            is_same = edited and doubt.image == edited.path
            (self.project.same_picture if is_same else self.project.another_picture)([doubt.image])
            self.done.append(None)
            self.redoable.clear()
        self.check()

    def check(self):
        self.shown = {image.path: (image.tags, image.text) for image in self.project.images()}
        excluded = set(self.project.excluded())
        assert set(self.shown) == {picture.path for picture in self.pictures}
        for picture in self.pictures:
            tags, text = self.shown[picture.path]
            picture.check(Outcome(frozenset(tags), text, picture.path in excluded), self.undone)

    # What the reviewer does

    def step(self):
        """For a call that may have changed nothing: the number of its step, or `None`."""
        if len(self.project.history.steps()) == len(self.done):
            return None
        self.done.append(step := next(self.numbers))
        self.redoable.clear()
        self.shown_before[step] = self.shown
        return step

    def vocabulary(self):
        return [tag.name for tag in self.project.tags()]

    def name(self, choice):
        return one_of([self.new_tag(), *SHARED_TAGS, *self.vocabulary()], choice)

    @decision(picture=CHOICE, tag=CHOICE, present=st.booleans())
    def review(self, picture, tag, present):
        picture = one_of(self.pictures, picture)
        held = self.shown[picture.path][0]
        present = present or not held
        tag = self.name(tag) if present else one_of(held, tag)
        self.project.review([Verdict(picture.path, tag, "yes" if present else "no")])
        assert (tag in self.project.image(picture.path).tags) == present
        self.record_verdicts(self.step())

    @decision(tag=CHOICE)
    def tag_all(self, tag):
        self.project.edit.tags(add=[self.name(tag)])
        self.record_verdicts(self.step())

    def record_verdicts(self, step):
        """With those that followed by the rules, which have tests of their own."""
        pictures = {picture.path: picture for picture in self.pictures}
        for verdict in self.project.history.steps()[-1].verdicts if step is not None else ():
            answer = {"yes": True, "no": False}.get(verdict.present)
            pictures[verdict.image].record(Event(step, "verdict", verdict.tag, answer))

    @decision(old=CHOICE, new=st.none() | CHOICE, scope=st.none() | st.lists(CHOICE, min_size=1, max_size=2))
    def rename_or_delete(self, old, new, scope):
        if not (tags := self.vocabulary()):
            return
        old, new = one_of(tags, old), None if new is None else self.name(new)
        pictures = scope and {one_of(self.pictures, choice): None for choice in scope}
        paths = scope and [picture.path for picture in pictures]
        with refusal("the same", "path of", "cycle"):
            if new is None:
                self.project.vocabulary.delete(old, paths)
            else:
                self.project.vocabulary.rename(old, new, paths)
        if (step := self.step()) is not None:
            self.edits += [Event(step, "rename", old, new)] * (not scope)
            for picture in pictures or self.pictures:
                picture.rename(step, old, new, self.undone)

    @decision(child=CHOICE, parent=st.none() | CHOICE)
    def move_tag(self, child, parent):
        if tags := self.vocabulary():
            child, parent = one_of(tags, child), None if parent is None else self.name(parent)
            with refusal("at least one", "cycle"):
                self.project.vocabulary.move([child], parent)
                assert self.project.vocabulary.parents().get(child, []) == [parent] * bool(parent)
            self.step()

    @decision(choices=st.lists(CHOICE, max_size=2))
    def pin(self, choices):
        if tags := self.vocabulary():
            self.project.edit.pin([one_of(tags, choice) for choice in choices])
            self.step()

    @decision(picture=CHOICE, tag=CHOICE)
    def reorder(self, picture, tag):
        path = one_of(self.pictures, picture).path
        if tags := self.shown[path][0]:
            self.project.edit.reorder(path, [one_of(tags, tag)])
            self.step()

    @decision(picture=CHOICE, text=st.sampled_from(["", "Dusk", "Golden hour", "A dog runs, and it is wet."]))
    def caption(self, picture, text):
        picture = one_of(self.pictures, picture)
        if self.project.edit.caption(picture.path, text):
            picture.record(Event(self.step(), "caption", value=text))

    @decision(picture=CHOICE)
    def exclude(self, picture):
        picture = one_of(self.pictures, picture)
        self.project.exclude([picture.path])
        if (step := self.step()) is not None:
            picture.record(Event(step, "exclude", value=True))

    @decision(steps=st.integers(1, 3))
    def undo(self, steps):
        while steps and self.done and self.done[-1] is not None:
            assert self.project.history.undo()
            self.redoable.append(step := self.done.pop())
            self.undone.add(step)
            self.check()
            assert self.shown == self.shown_before.get(step, self.shown)
            steps -= 1

    @decision()
    def redo(self):
        if self.project.history.redo():
            self.done.append(self.redoable.pop())
            self.undone.remove(self.done[-1])

    @decision()
    def reopen(self):
        self.project.close()
        self.open()
        self.require_shown_as_before()

    @decision()
    def export(self):
        parents = self.project.vocabulary.parents()
        plan = self.write()
        changed = {change.image for change in plan.changes}
        assert {item.path: (item.tags, item.text) for item in self.fresh().items} == self.shown
        for picture in self.pictures:
            old, picture.file = picture.file, self.files.read(picture.path)
            assert (tuple(picture.file.tags), picture.file.caption) == self.shown[picture.path]
            assert (picture.file != old) == (picture.path in changed)
            for tag, above in picture.file.parents.items():
                assert above[-1] in parents[tag]
            for line in picture.file.lines:
                pinned = [tag for tag in self.project.edit.pinned if tag in line]
                assert line[: len(pinned)] == pinned
        again = self.project.export(in_place=True)
        assert (again.changes, again.files, again.failed) == ([], [], [])

    @decision(picture=CHOICE)
    def export_one(self, picture):
        self.write(where=f'file:"{one_of(self.pictures, picture).path}"')
        self.reload()

    @decision(give_up=st.booleans())
    def restore(self, give_up):
        with refusal("no in-place export"):
            self.project.restore(give_up=give_up)
        self.reload()

    def write(self, **how):
        plan = self.project.export(in_place=True, **how)
        assert not plan.failed
        self.require_shown_as_before()
        return plan

    def require_shown_as_before(self):
        before = self.shown
        self.check()
        assert self.shown == before

    def reload(self):
        for picture in self.pictures:
            picture.file = self.files.read(picture.path)

    def fresh(self):
        return tagfix.inspect(self.files.source, options=self.options)

    # What happens to the files

    def new_tag(self):
        return f"t{next(self.numbers)}"

    def free_path(self, choice=0):
        taken = {picture.path for picture in self.pictures}
        return one_of(
            [path for n in range(len(taken) + 2) if (path := self.numbered(n)) not in taken], choice
        )

    def numbered(self, number):
        return f"{self.subfolder}/{number}.png"

    def new_picture(self, tags, second_line=False, path=None, pixels=None):
        lines = [[self.new_tag(), *tags], [*reversed(tags), self.new_tag()]]
        file = disk.TagFile(lines[: 1 + (second_line and type(self.files) is disk.Sidecars)])
        if isinstance(self.files, disk.Keywords):
            # As a photo program would, it gives a keyword the path that the other files have.
            known = (
                PARENTS
                if not self.project
                else {t: p for each in self.pictures for t, p in each.file.parents.items()}
            )
            file.parents = {tag: known[tag] for tag in sorted(tags) if tag in known}
        self.arrive(Picture(path or self.free_path(), file))
        disk.save(pixels or disk.scene(next(self.numbers)), self.folder / self.pictures[-1].path)

    def arrive(self, picture):
        self.pictures.append(picture)
        self.arrivals.append(picture)

    def remove(self, choice):
        if len(self.pictures) > 2 and not (picture := one_of(self.pictures, choice)).has_copy:
            self.pictures.remove(picture)
            (self.folder / picture.path).unlink()
            return picture.path

    @on_disk(tags=SOME_SHARED, second_line=st.booleans())
    def add(self, tags, second_line):
        self.new_picture(tags, second_line)

    @on_disk(picture=CHOICE)
    def delete(self, picture):
        self.remove(picture)

    @on_disk(picture=CHOICE, tags=SOME_SHARED)
    def replace(self, picture, tags):
        if path := self.remove(picture):
            self.new_picture(tags, path=path)

    @on_disk(picture=CHOICE, tags=SOME_SHARED, instead=st.booleans())
    def add_look_alike(self, picture, tags, instead):
        number = next(self.numbers)
        pixels = disk.look_alike(disk.load(self.folder / one_of(self.pictures, picture).path), number)
        if instead:
            self.remove(picture)
        self.new_picture(tags, path=f"{self.subfolder}/like-{number}.png", pixels=pixels)
        self.pictures[-1].is_look_alike = self.pictures[-1].has_copy = True
        self.changed()
        self.read()

    @on_disk(picture=CHOICE)
    def copy(self, picture):
        """Read before and after, since a copy of a file that then goes is that file, moved."""
        self.read()
        if (original := one_of(self.pictures, picture)).is_look_alike:
            return  # Under the name of the picture that it resembles, it would count as that one, edited.
        self.arrive(copy := Picture(self.free_path(), deepcopy(original.file), has_copy=True))
        original.has_copy = True
        shutil.copyfile(self.folder / original.path, self.folder / copy.path)
        self.changed()
        self.read()

    @on_disk(picture=CHOICE, crop=st.booleans())
    def crop_or_retouch(self, picture, crop):
        self.read()
        if not (picture := one_of(self.pictures, picture)).has_copy:
            pixels = disk.load(self.folder / picture.path)
            margin = pixels.width // 8
            cropped = pixels.crop((margin, 0, pixels.width - margin, pixels.height))
            disk.save(cropped if crop else pixels.point(lambda value: value + 3), self.folder / picture.path)
            self.changed()
            self.read(edited=picture)

    @on_disk()
    def change_metadata(self):
        comment = "x" * next(self.numbers)
        for picture in self.pictures:
            if not picture.has_copy:
                disk.save(disk.load(self.folder / picture.path), self.folder / picture.path, comment)

    @on_disk(picture=CHOICE, tag=st.none() | CHOICE)
    def retag(self, picture, tag):
        """Where nothing waits to be written, that stays so: the files stand."""
        self.read()
        picture = one_of(self.pictures, picture)
        file, settled = picture.file, not self.project.export(in_place=True, dry_run=True).changes
        if tag is None or not settled or not file.tags:
            file.lines = [*file.lines[:-1], [*(file.lines or [[]])[-1], tag := self.new_tag()]]
            picture.record(Event(None, "read", tag))
        else:
            tag = one_of(file.tags, tag)
            file.lines = [kept for line in file.lines if (kept := [each for each in line if each != tag])]
            file.parents.pop(tag, None)
            picture.lose(tag, self.undone)
        self.changed()
        self.read()
        assert not (settled and self.project.export(in_place=True, dry_run=True).changes)

    @on_disk(picture=CHOICE, name=CHOICE, anew=st.booleans())
    def rename_file(self, picture, name, anew):
        self.move({one_of(self.pictures, picture): self.free_path(name)}, anew)

    @on_disk(first=CHOICE, second=CHOICE, anew=st.booleans())
    def swap(self, first, second, anew):
        first, second = one_of(self.pictures, first), one_of(self.pictures, second)
        self.move({first: second.path, second: first.path}, anew)

    @on_disk(gone=CHOICE, anew=st.booleans())
    def renumber(self, gone, anew):
        self.remove(gone)
        in_order = sorted(self.pictures, key=lambda picture: picture.path)
        self.move({picture: self.numbered(number) for number, picture in enumerate(in_order)}, anew)

    @on_disk(anew=st.booleans())
    def rename_folder(self, anew):
        self.subfolder = f"in{next(self.numbers)}"
        (self.folder / self.subfolder).mkdir()
        self.move({each: f"{self.subfolder}/{each.path.partition('/')[2]}" for each in self.pictures}, anew)

    def move(self, paths, anew):
        """By renaming, or as some tools do it: by writing each file anew."""
        aside = {p: (self.folder / p.path).rename(self.folder / f"aside-{n}") for n, p in enumerate(paths)}
        for picture, file in aside.items():
            picture.path = paths[picture]
            if anew and not picture.has_copy:
                (self.folder / picture.path).write_bytes(file.read_bytes())
                file.unlink()
            else:
                file.rename(self.folder / picture.path)


@contextmanager
def refusal(*causes):
    """Lets tagfix refuse a step, for one of these causes."""
    try:
        yield
    except TagfixError as error:
        if not any(cause in str(error) for cause in causes):
            raise
