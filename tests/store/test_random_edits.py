"""Seeded sequences of everything that can happen to the tags, in any order."""

import random

import pytest

from sample_collection import TAGS, make_sample, pairs
from tagfix import Verdict

NAMES = (*TAGS, "other")


def shown(project):
    return pairs({image.path: image.tags for image in project.images()})


def decide(project, sample, chance):
    """One random step, and what it must lead to."""
    before, image = shown(project), chance.choice(list(sample.given))
    held = sorted({tag for _, tag in before})
    if not held or chance.random() < 0.6:
        tag, present = chance.choice(NAMES), chance.random() < 0.5
        if present or tag in held:
            project.review([Verdict(image, tag, "yes" if present else "no")])
        return before | {(image, tag)} if present else before - {(image, tag)}
    tag, scope = chance.choice(held), chance.choice([None, chance.sample(list(sample.given), 2)])
    touched = {pair for pair in before if pair[1] == tag and (scope is None or pair[0] in scope)}
    if chance.random() < 0.2:
        project.vocabulary.delete(tag, scope)
        return before - touched
    project.vocabulary.rename(tag, new := chance.choice([name for name in NAMES if name != tag]), scope)
    return (before - touched) | {(name, new) for name, _ in touched}


def change_from_outside(project, sample, chance):
    image, tag, files = chance.choice(list(sample.given)), chance.choice(NAMES), sample.on_disk()
    before, added = shown(project), tag not in files[image]
    settled = not project.export(in_place=True, dry_run=True).changes
    files[image] = [*files[image], tag] if added else [other for other in files[image] if other != tag]
    sample.save(files)
    project.refresh()
    assert {pair for pair in shown(project) ^ before if pair[0] != image} == set()
    if added or settled:
        assert ((image, tag) in shown(project)) == added
    if settled:
        assert shown(project) == pairs(files)


@pytest.mark.parametrize("seed", range(10, 20))
def test_the_tags_stay_what_was_decided(tmp_path, seed):
    chance, sample = random.Random(seed), make_sample(tmp_path, count=4, seed=seed)
    expected, exports = pairs(sample.given), 0
    for _ in range(4):
        with sample.open() as project:
            for action in chance.choices(
                ["decide", "undo", "export", "restore", "outside"], [5, 2, 2, 1, 2], k=12
            ):
                assert shown(project) == expected
                if action == "decide":
                    expected = decide(project, sample, chance)
                elif action == "undo":
                    steps = len(project.history.steps())
                    after = decide(project, sample, chance)
                    if len(project.history.steps()) > steps:
                        project.history.undo()
                        assert shown(project) == expected
                        project.history.redo()
                    expected = after
                elif action == "export":
                    exports += bool(project.export(in_place=True).files)
                    assert pairs(sample.on_disk()) == expected
                elif action == "restore" and exports:
                    exports -= 1
                    project.restore()
                elif action == "outside":
                    change_from_outside(project, sample, chance)
                    expected = shown(project)
