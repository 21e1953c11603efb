import math

import numpy as np
import pytest

import tagfix
from harbour import FORGOTTEN, TAGS


def changes(flips):
    return {(flip.image, flip.tag): flip.after > flip.before for flip in flips}


@pytest.mark.parametrize("method", tagfix.Settings.METHODS)
def test_the_timeline_of_the_collection_adds_up_its_tags(harbour, method):
    with harbour.open() as project:
        made = harbour.learn(project, 2, method=method)
        whole, by_tag = project.inspector.timeline(), [project.inspector.timeline(tag)[-1] for tag in TAGS]
        boat = next(tag for tag in project.tags() if tag.name == "boat")
        listed = [
            (each.number, len(project.inspector.flipped(each.number - 1, each.number))) for each in made
        ]
    assert [(each.iteration, each.flips) for each in whole] == listed
    assert whole[-1].flips == sum(each.flips for each in by_tag)
    assert sum(whole[-1].weight_histogram) == len(harbour.truth) * len(TAGS)
    assert (by_tag[1].missing_rate, by_tag[1].wrong_rate) == pytest.approx(
        (boat.missing_rate, boat.wrong_rate)
    )
    rates = [each.missing_rate for each in by_tag]
    assert min(rates) - 1e-6 <= whole[-1].missing_rate <= max(rates) + 1e-6


def test_an_iteration_that_lacked_the_tag_has_no_figures_for_it(harbour, project):
    project.review([tagfix.Verdict(FORGOTTEN, "ferry", "yes")])
    (figures,) = project.inspector.timeline("ferry")
    assert (figures.flips, sum(figures.weight_histogram)) == (0, 0)
    assert math.isnan(figures.missing_rate)
    assert not project.inspector.sample("ferry")
    assert not project.inspector.flipped(0, 1, "ferry")


@pytest.mark.parametrize("method", tagfix.Settings.METHODS)
def test_what_flipped_from_the_given_tags_is_what_is_suggested(harbour, method):
    with harbour.open() as project:
        harbour.learn(project, method=method)
        suggested = {(each.image, each.tag): each.action == "add" for each in project.suggestions()}
        assert changes(project.inspector.flipped(0, 1)) == suggested
        assert changes(project.inspector.flipped(1, 0)) == {pair: not up for pair, up in suggested.items()}
        assert set(changes(project.inspector.flipped(0, 1, "boat"))) == {
            p for p in suggested if p[1] == "boat"
        }
        assert not project.inspector.flipped(1, 1)


def test_a_rejected_suggestion_flips_back_under_the_tags_present_name(harbour, project):
    (suggestion,) = project.suggestions(image=FORGOTTEN, tag="boat")
    project.review([suggestion.rejected()])
    harbour.learn(project, 2)
    project.vocabulary.rename("boat", "ship")
    project.vocabulary.delete("water")
    flips = project.inspector.flipped(1, 3)
    assert flips[-1] == tagfix.Flip(
        FORGOTTEN, "ship", pytest.approx(2 * suggestion.probability - 1), -1, True
    )
    assert not {"boat", "water"} & {flip.tag for flip in project.inspector.flipped(0, 3)}
    assert (FORGOTTEN, "ship") not in changes(project.inspector.flipped(0, 3))


def test_agreement_counts_only_the_standing_verdicts_that_were_seen(project):
    sure = project.suggestions(min_probability=0.9)
    doubtful = project.suggestions(min_probability=0)[-1]
    project.review([sure[0].accepted(), sure[1].accepted(), sure[2].rejected(), doubtful.rejected()])
    project.review([sure[3].accepted("bulk"), tagfix.Verdict(sure[4].image, sure[4].tag, "unsure")])
    project.review([sure[5].accepted()])
    project.history.undo()
    low, high = project.inspector.agreement()
    assert (low.low, low.high, low.verdicts, low.agreed) == (0, 0.1, 1, 0)
    assert (high.low, high.high, high.verdicts, high.agreed) == (0.9, 1, 3, 2)
    assert high.expected == pytest.approx(sum(each.probability for each in sure[:3]))
    assert sum(each.verdicts for tag in TAGS for each in project.inspector.agreement(tag)) == 4


def test_the_sample_of_a_tag_holds_undoubted_images_beside_the_suggestions(harbour, project):
    sample = {each.image: each for each in project.inspector.sample("boat")}
    assert len(sample) > 0.95 * len(harbour.truth)
    for suggestion in project.suggestions(tag="boat"):
        assert sample[suggestion.image] == suggestion
    shown = [
        [each.views["image"] for image, each in sample.items() if ("boat" in harbour.truth[image]) == side]
        for side in (True, False)
    ]
    assert np.mean(shown[0]) > 0.5 > np.mean(shown[1])


def test_the_sample_is_bounded_and_keeps_every_kind(project, monkeypatch):
    monkeypatch.setattr("tagfix.explain.inspector.SAMPLE_SIZE", 12)
    sample = project.inspector.sample()
    assert len(sample) <= 12
    assert len({(each.action, each.probability >= 0.5) for each in sample}) == 4
    assert all(each in list(project.suggestions(min_probability=0)) for each in sample)


def test_there_are_no_figures_before_the_first_iteration(harbour):
    with harbour.open() as project:
        assert project.inspector.timeline() == project.inspector.agreement() == []
        assert not project.inspector.sample()
        with pytest.raises(tagfix.TagfixError, match="no iteration 1"):
            project.inspector.flipped(0, 1)


def test_a_damaged_iteration_is_named(harbour, project):
    (project.folder / "iterations" / "1.npz").write_bytes(b"PK")
    with (
        harbour.open(read_only=True) as reopened,
        pytest.raises(tagfix.TagfixError, match=r"1\.npz.*damaged"),
    ):
        reopened.inspector.flipped(0, 1)


def test_the_effect_of_answers_counts_the_suggestions_that_came_and_went(harbour, project, monkeypatch):
    monkeypatch.setattr("tagfix.explain.weights.SLIGHTEST_FLIP", 0)
    project.review(each.rejected() for each in project.suggestions(tag="water", limit=8))
    before = {(each.image, each.tag) for each in project.suggestions()}
    harbour.learn(project)
    after = {(each.image, each.tag) for each in project.suggestions()}
    effect = project.inspector.effect(1, 2)
    assert (effect.answers, effect.decided) == (8, 8)
    assert (effect.added, effect.withdrawn) == (len(after - before), len(before - after)) != (0, 0)
    assert str(effect).startswith(f"Your 8 answers added {effect.added} ")


def test_relearning_one_tag_counts_no_changes_in_the_others(harbour, project):
    harbour.answer(project, project.suggestions(tag="boat", limit=10))
    harbour.learn(project, tags=["boat"])
    first, second = project.inspector.timeline()
    assert second.flips == project.inspector.timeline("boat")[1].flips < first.flips
    assert all(abs(flip.after - flip.before) >= 0.1 for flip in project.inspector.flipped(1, 2))


def test_errors_left_fall_with_fixes(harbour, project):
    harbour.answer(project, project.suggestions(limit=30))
    project.review(each.accepted("bulk") for each in project.suggestions(limit=20))
    harbour.learn(project)
    first, second = project.inspector.timeline()
    assert second.errors_left < first.errors_left - 20


def test_a_large_effect_on_a_sure_view_is_a_small_shift():
    def shift(chance):
        fields = {"image": "", "tag": "", "iteration": 1, "given": True, "verdict": None, "presence": 0.5}
        fields |= {"views": {"tags": chance}, "views_disagree": False, "weights": ()}
        return tagfix.Explanation(**fields, other_tags={"animals": 5.04}).shifts("tags")["animals"]

    assert 0 < shift(0.002) < 0.002
    assert shift(0.5) == pytest.approx(0.4936, abs=1e-4)
