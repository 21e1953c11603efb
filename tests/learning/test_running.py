import threading

import numpy as np
import pytest

import tagfix
from sample_collection import make_sample, pairs
from tagfix import Verdict


def listed(project, **query):
    return [(s.image, s.tag, s.action, s.probability) for s in project.suggestions(**query)]


def test_a_run_finds_most_planted_errors(sample, project):
    sample.learn(project, None)
    errors = pairs(sample.truth) ^ pairs(sample.given)
    found = {(s.image, s.tag) for s in project.suggestions()}
    assert len(found & errors) > 0.7 * len(errors)
    assert len(found - errors) < 0.25 * len(found)
    assert all(tag.status == "learned" and tag.view_quality["image"] > 0.7 for tag in project.tags())


def test_suggestions_come_likeliest_first_and_can_be_filtered(learned):
    everything = list(learned.suggestions(min_probability=0.01))
    assert [s.probability for s in everything] == sorted((s.probability for s in everything), reverse=True)
    chosen = learned.suggestions(min_probability=0.01, tag="dog", action="add", folder="a")
    assert list(chosen) == [s for s in everything if (s.tag, s.action, s.image[0]) == ("dog", "add", "a")]
    disputed = learned.suggestions(min_probability=0.01, disagreement=True)
    assert list(disputed) == [s for s in everything if s.views_disagree]
    assert list(learned.suggestions(limit=3)) == everything[:3]
    assert chosen.expected_mistakes == pytest.approx(sum(1 - s.probability for s in chosen), abs=1e-3)


def test_informative_questions_include_unlikely_changes(learned):
    questions = learned.suggestions(order="informative", limit=60)
    assert len({(s.image, s.tag) for s in questions}) == 60
    assert min(s.probability for s in questions) < 0.5


def test_a_restart_changes_no_result(tmp_path):
    unbroken, restarted = make_sample(tmp_path / "one"), make_sample(tmp_path / "two")
    with unbroken.open() as project:
        unbroken.learn(project, 2, seed=4)
        expected = listed(project)
    with restarted.open() as project:
        restarted.learn(project, 1, seed=4)
    with restarted.open() as project:
        assert project.run(1)[0].step == 2
        assert listed(project) == expected


def test_reset_starts_over_and_keeps_the_verdicts(sample, learned):
    first = listed(learned)
    learned.run(1)
    assert learned.run(1, reset=True)[0].step == 1
    assert listed(learned) == first
    learned.review([learned.suggestions()[0].rejected()])
    assert learned.run(1, reset=True)[0].verdicts == 1


def test_a_verdict_outlasts_a_restart_and_an_iteration(sample, learned, tmp_path):
    accepted, rejected, unsure = learned.suggestions(limit=3)
    learned.review([accepted.accepted(), rejected.rejected(), Verdict(unsure.image, unsure.tag, "unsure")])
    learned.close()
    with sample.open() as project:
        project.run(1)
        open_pairs = {(s.image, s.tag) for s in project.suggestions(min_probability=0)}
        assert not open_pairs & {(s.image, s.tag) for s in (accepted, rejected, unsure)}
        assert [s.image for s in project.suggestions(state="rejected")] == [rejected.image]
        project.export(tmp_path / "out.jsonl")
    assert pairs(sample.on_disk(tmp_path / "out.jsonl")) ^ pairs(sample.given) == {
        (accepted.image, accepted.tag)
    }


def test_a_retracted_verdict_brings_back_its_suggestion_and_not_its_pin(learned):
    suggestion = learned.suggestions(min_probability=0.01)[-1]
    learned.review([suggestion.accepted()])
    learned.run(1)
    learned.review([Verdict(suggestion.image, suggestion.tag, "retract")])
    (again,) = learned.suggestions(image=suggestion.image, tag=suggestion.tag, min_probability=0)
    assert again.action == suggestion.action and 0.01 <= again.probability < 0.2


def test_a_verdict_given_during_an_iteration_stays(learned):
    suggestion = learned.suggestions()[0]

    def review_meanwhile(stage, done, total):
        if not learned.history.verdicts():
            reviewer = threading.Thread(target=learned.review, args=([suggestion.rejected()],))
            reviewer.start()
            reviewer.join()

    learned.run(1, progress=tagfix.Progress(review_meanwhile))
    assert [(s.image, s.tag) for s in learned.suggestions(state="rejected")] == [
        (suggestion.image, suggestion.tag)
    ]


def test_relearning_one_tag_leaves_the_others(learned):
    before = listed(learned, min_probability=0.011, tag="cat"), listed(learned, tag="dog")
    learned.review([s.accepted() for s in learned.suggestions(tag="dog", limit=2)])
    learned.run(tags=["dog"])
    after = listed(learned, min_probability=0.011, tag="cat")
    assert [row[:3] for row in after] == [row[:3] for row in before[0]]
    assert np.allclose([row[3] for row in after], [row[3] for row in before[0]], atol=1e-6)
    assert listed(learned, tag="dog") != before[1][2:]


def test_a_cancelled_iteration_stores_nothing(learned):
    progress = tagfix.Progress(lambda *step: progress.cancel())
    with pytest.raises(tagfix.Cancelled):
        learned.run(1, progress=progress)
    assert len(learned.iterations) == 1
    assert learned.run(1)[0].number == 2


def test_settings_that_fail_are_not_remembered(sample, learned):
    with pytest.raises(tagfix.TagfixError, match="nowhere"):
        learned.run(1, views={"image": sample.folder / "nowhere.npz"})
    assert learned.settings.views == {"image": str(sample.features)}


@pytest.mark.parametrize(("mode", "actions"), [("missing", {"add"}), ("wrong", {"remove"})])
@pytest.mark.parametrize("method", ["mitl", "mitl-paper"])
def test_modes_limit_the_changes(sample, project, method, mode, actions):
    sample.learn(project, method=method, mode=mode)
    assert {s.action for s in project.suggestions(min_probability=0.01)} == actions


def test_one_example_without_a_name_makes_no_suggestion(sample):
    sample.save(sample.given | {"a/000.png": ["unicorn"]})
    with sample.open() as project:
        sample.learn(project)
        assert not project.suggestions(tag="unicorn")


def test_a_collection_without_tags_is_refused(sample):
    sample.save({name: [] for name in sample.given})
    with sample.open() as project, pytest.raises(tagfix.TagfixError, match="no tags"):
        sample.learn(project)


def test_new_images_are_tagged_from_their_features(sample, learned):
    predicted = {(p.image, p.tag) for p in learned.predict(sample.folder, use=["image"])}
    assert len(predicted ^ pairs(sample.truth)) < 0.25 * len(pairs(sample.truth))


def test_arrays_go_in_and_come_out():
    random = np.random.default_rng(1)
    truth = random.random((400, 4)) < 0.3
    given = truth & (random.random(truth.shape) > 0.25)
    features = truth @ random.normal(size=(4, 12)) + 0.3 * random.normal(size=(400, 12))
    features[0] = np.nan
    row, column = np.argwhere(truth & ~given)[3]
    found = tagfix.find_errors({"image": features}, given, verdicts={(row, column): False}, jobs=1)
    assert (found.cleaned.toarray() != truth).sum() < 0.4 * (given != truth).sum()
    assert not found.cleaned[row, column]
    with pytest.raises(tagfix.TagfixError, match="a row for each"):
        tagfix.find_errors({"image": features[:5]}, given)
