"""The run, the live ranking, Why and `predict` go through one posterior."""

import math

import numpy as np
import pytest

import tagfix
from naming import hide, holders, overlap, understand_names
from sample_collection import make_sample


def chances(project, **query):
    listed = project.suggestions(min_probability=0.02, **query)
    return {(s.image, s.tag): s.probability if s.action == "add" else 1 - s.probability for s in listed}


def answer(project, sample, questions):
    project.review(
        tagfix.Verdict(s.image, s.tag, "yes" if s.tag in sample.truth[s.image] else "no") for s in questions
    )


def assert_why_agrees(project, shown, count=8):
    whys = [project.inspector.explain(*pair) for pair in list(shown)[:: 1 + len(shown) // count]]
    for why in whys:
        assert why.presence == pytest.approx(shown[why.image, why.tag], abs=1e-4)
        assert 1 / (1 + math.exp(-sum(why.terms.values()))) == pytest.approx(why.presence, abs=1e-4)
        assert list(why.steps.values())[-1] == pytest.approx(why.presence, abs=1e-4)
    return whys


@pytest.fixture
def classes(tmp_path):
    sample = make_sample(tmp_path / "scenes")
    random, names = np.random.default_rng(0), sorted(sample.truth)
    truth = np.arange(len(names)) % 3
    given = np.where(random.random(len(names)) < 0.2, random.integers(3, size=len(names)), truth)
    sample.truth = {name: {"xyz"[each]} for name, each in zip(names, truth, strict=True)}
    sample.save({name: ["xyz"[each]] for name, each in zip(names, given, strict=True)})
    np.savez(
        sample.features, ids=names, features=np.eye(3, 12)[truth] + 0.4 * random.normal(size=(len(names), 12))
    )
    return sample


def test_without_news_the_live_ranking_and_why_give_the_run_s_chances(learned, sample):
    answer(learned, sample, learned.suggestions(order="informative", limit=30))
    learned.run(1)
    assert chances(learned, live=True) == chances(learned)
    assert_why_agrees(learned, chances(learned))


def test_why_follows_the_card_after_verdicts_and_names_them(learned, sample):
    rejected = learned.suggestions(tag="cat", action="add", min_probability=0)[:6]
    learned.review(each.rejected() for each in rejected)
    live, stored = chances(learned, tag="cat", action="add", live=True), chances(learned)
    assert live == {
        pair: p for pair, p in chances(learned, action="add", live=True).items() if pair[1] == "cat"
    }
    pair = min(live, key=lambda pair: live[pair] - stored.get(pair, 0))
    (why,) = assert_why_agrees(learned, {pair: live[pair]})
    assert why.terms["verdicts"] < -0.1
    assert why.verdicts and why.verdicts.items() <= {(each.image, "no") for each in rejected}


def test_why_agrees_with_the_card_of_a_taught_tag(sample, monkeypatch):
    hide(sample, "cat")
    understand_names(sample, monkeypatch)
    with sample.open() as project:
        sample.learn(project)
        project.vocabulary.add("cat")
        answer(project, sample, project.suggestions(tag="cat", order="informative", limit=12, live=True))
        whys = assert_why_agrees(project, chances(project, tag="cat", live=True))
        assert all({"name", "verdicts"} <= why.terms.keys() for why in whys)
        project.run(1)
        assert_why_agrees(project, chances(project, tag="cat"))


def test_the_live_ranking_keeps_the_rules_and_why_names_them(learned, sample):
    learned.rules.add([tagfix.Rule("cat", "excludes", "dog")])
    learned.run(1)
    answer(learned, sample, learned.suggestions(tag="cat", min_probability=0, limit=15))
    learned.rules.add([tagfix.Rule("bird", "implies", "tree")])
    live, tags = chances(learned, live=True), {image.path: image.tags for image in learned.images()}

    def chance(image, tag):
        return live.get((image, tag), float(tag in tags[image]))

    for image, tag in live:
        if tag in ("cat", "dog") and not {"cat", "dog"} <= set(tags[image]):
            assert chance(image, "cat") + chance(image, "dog") <= 1.04
        assert chance(image, "bird") <= chance(image, "tree") + 0.04
    raised = next(
        image
        for image in tags
        if "bird" in tags[image]
        and live.get((image, "tree"), 0) > 0.9 > chances(learned).get((image, "tree"), 0) + 0.5
    )
    (why,) = assert_why_agrees(learned, {(raised, "tree"): live[raised, "tree"]})
    assert why.terms["rules"] > 1 and "bird" in why.rules[0]


def test_no_single_verdict_makes_the_suggestions_jump(sample):
    rare = [image for image, own in sample.given.items() if "cat" in own][:7]
    sample.save(
        {image: [t for t in own if t != "cat" or image in rare] for image, own in sample.given.items()}
    )
    with sample.open() as project:
        sample.learn(project)
        counts = []
        for _ in range(12):
            listed = project.suggestions(tag="cat", action="add", min_probability=0)
            project.review([next(each for each in listed if "cat" in sample.truth[each.image]).accepted()])
            project.run(1, tags=["cat"])
            counts.append(len(project.suggestions(tag="cat")))
        assert np.abs(np.diff(counts)).max() < 0.25 * len(holders(sample, "cat"))


def test_predict_gives_one_class_at_most(classes):
    with classes.open() as project:
        classes.learn(project)
        totals = dict.fromkeys(classes.truth, 0)
        for each in project.predict(classes.folder, min_probability=0):
            totals[each.image] += each.probability
        assert max(totals.values()) <= 1.01 and np.mean(list(totals.values())) > 0.9


def test_predict_knows_taught_tags_and_rules(sample):
    hide(sample, "cat")
    with sample.open() as project:
        sample.learn(project)
        project.vocabulary.add("cat")
        project.review(
            tagfix.Verdict(i, "cat", "yes" if "cat" in sample.truth[i] else "no")
            for i in list(sample.truth)[:50]
        )
        project.rules.add([tagfix.Rule("bird", "implies", "tree")])
        found = {tag: set() for tag in ("cat", "bird", "tree", "dog", "fish")}
        for each in project.predict(sample.folder):
            found[each.tag].add(each.image)
        assert overlap(found["cat"], holders(sample, "cat")) > 0.85
        assert found["bird"] and found["bird"] <= found["tree"]


def test_find_errors_takes_no_for_no(sample):
    given = np.array([["cat" in own, "dog" in own] for own in sample.given.values()])
    views, (one, other) = {"image": np.load(sample.features)["features"]}, np.flatnonzero(given[:, 0])[:2]
    found = tagfix.find_errors(views, given, verdicts={(one, 0): "no", (other, 0): "yes", (0, 1): "unsure"})
    assert not found.cleaned[one, 0] and found.cleaned[other, 0]
    with pytest.raises(tagfix.TagfixError, match="no verdict"):
        tagfix.find_errors(views, given, verdicts={(0, 0): "maybe"})
