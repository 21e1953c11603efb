import shutil

import numpy as np
import pytest

from tagfix import TagfixError, Verdict
from tagfix_app.cli.app import run_command


def sizes(project):
    return {each.part: each.bytes for each in project.space()}


def stored(project, number):
    iteration = project._store.iterations.get(number)
    arrays = [*vars(iteration.pairs).values(), *iteration.figures.values(), *iteration.pinned.values()]
    return [array.tobytes() for array in (*arrays, iteration.image_ids, iteration.tag_ids)]


def test_earlier_iterations_lose_their_models_and_nothing_else(sample):
    as_made = []
    with sample.open() as project:
        for tags in (None, ["cat"], ["dog"], None, ["cat"]):
            sample.learn(project, tags=tags)
            as_made.append(stored(project, None))
            project.review([Verdict(sample.lacking("cat"), "cat", "yes" if tags else "no")])
    with sample.open() as project:
        iterations = project._store.iterations
        assert [each.has_model for each in iterations.kept] == [False, True, True, True, True]
        assert project.free_space() > 0 and sizes(project)["models"] == 0
        assert [stored(project, number) for number in range(1, 6)] == as_made
        first = iterations.get(1)
        own = first.pairs.keys >> 32 == first.tag_ids[1]
        assert own.any() and np.array_equal(first.pairs_of(first.tag_ids[1:2]).error, first.pairs.error[own])


def test_a_large_model_is_kept_only_for_the_last_iteration(sample, project, monkeypatch):
    monkeypatch.setattr("tagfix.store.iterations.EARLIER_MODEL_BYTES", 100)
    sample.learn(project, 3)
    assert [each.has_model for each in project._store.iterations.kept] == [False, False, True]


def test_a_relearned_tag_stores_only_its_own_pairs(sample, learned):
    for tag in ("cat", "dog", "cat"):
        sample.learn(learned, tags=[tag])
    with np.load(learned.folder / "iterations/3.changes.npz") as file:
        assert {name for name in file if name.startswith("pairs/")} <= {
            f"pairs/{learned._store.state.tags.ids['cat']}"
        }


def test_lost_iterations_are_passed_over(sample):
    with sample.open() as project:
        sample.learn(project, 2)
    shutil.rmtree(project.folder / "iterations")
    with sample.open() as project:
        sample.learn(project, 2, reset=True)
        assert [each.summary.number for each in project._store.iterations.kept] == [3, 4]


def test_freeing_everything_keeps_the_decisions_and_the_suggestions(sample, learned):
    learned.review([Verdict(image := sample.lacking("cat"), "cat", "yes")])
    sample.learn(learned, 2)
    learned.export(in_place=True)
    before, suggested = sizes(learned), [(s.image, s.tag) for s in learned.suggestions()]
    assert all(before.values())
    with pytest.raises(TagfixError, match="choose one of models, history, cache, backups"):
        learned.free_space("decisions")
    assert learned.free_space("history", "cache", "backups") > 0
    assert [part for part, size in sizes(learned).items() if size] == ["decisions", "suggestions"]
    assert [(s.image, s.tag) for s in learned.suggestions()] == suggested
    assert "cat" in sample.on_disk()[image]
    with pytest.raises(TagfixError, match="no in-place export"):
        learned.restore()
    assert sample.learn(learned)


def test_the_command_shows_and_frees_the_space(sample, capsys):
    with sample.open() as project:
        sample.learn(project, 2)
    for arguments, freed in (([], False), (["--free", "models"], True)):
        assert run_command(["space", str(sample.folder), *arguments]) == 0
        out = capsys.readouterr().out
        assert out.startswith("part,bytes,description\n") and ("\nmodels,0," in out) == freed


def test_a_tag_with_one_example_takes_no_room_in_the_model(sample):
    sample.save({name: [*tags, f"only {name}"] for name, tags in sample.given.items()})
    with sample.open() as project:
        sample.learn(project)
        iteration = project._store.iterations.get()
    assert max(array.size for array in iteration.arrays("model/per_tag/").values()) == 165
