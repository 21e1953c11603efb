import math
import shutil
import threading

import numpy as np
import pytest

import tagfix
from harbour import AMPERSAND, CLEAR, FORGOTTEN, UNTAGGED
from tagfix.encoders.pretrained import MiniLm
from tagfix.explain.similar import Similarity
from tagfix.model.contract import View
from tagfix.store import iterations


@pytest.mark.parametrize("method", tagfix.Settings.METHODS)
def test_a_suggestion_is_explained_with_its_own_figures_and_the_telling_word(harbour, method):
    with harbour.open() as project:
        harbour.learn(project, method=method)
        (suggestion,) = project.suggestions(image=UNTAGGED, tag="boat", min_probability=0)
        why = project.inspector.explain(UNTAGGED, "boat")
    assert (why.given, why.iteration, why.note) == (False, 1, "")
    assert why.presence == pytest.approx(suggestion.probability)
    assert why.views == suggestion.views
    assert why.weights == pytest.approx((-1, 2 * suggestion.probability - 1))
    assert next(iter(why.words)) == "sail"
    assert why.words["sail"] > 0


@pytest.mark.parametrize("method", ["mitl", "mitl-paper"])
def test_the_tag_that_goes_with_it_weighs_most(harbour, method):
    with harbour.open() as project:
        harbour.learn(project, method=method, text_view="none")
        why = project.inspector.explain(FORGOTTEN, "boat")
        alone = project.inspector.explain(CLEAR, "boat")
    assert next(iter(why.other_tags)) == "water"
    assert why.other_tags["water"] > 0
    assert "boat" not in why.other_tags
    assert not why.words
    assert alone.other_tags.get(AMPERSAND, 0) < why.other_tags["water"]


@pytest.mark.parametrize("method", tagfix.Settings.METHODS)
def test_a_pair_that_was_not_kept_is_computed_from_the_saved_model(harbour, method):
    with harbour.open() as project:
        harbour.learn(project, 2, method=method)
        kept = {each.image for each in project.suggestions(tag="boat", min_probability=0)}
        image = next(i.path for i in project.images() if i.path not in kept and i.tags == (AMPERSAND,))
    with harbour.open(read_only=True) as reopened:
        why = reopened.inspector.explain(image, "boat")
    assert why.presence < 0.2
    assert why.views["image"] < 0.5
    assert why.weights[-1] == -1


@pytest.mark.parametrize("settings", [{"mode": "wrong"}, {"method": "co-labeling"}])
def test_a_change_that_the_settings_rule_out_is_not_called_unlikely(harbour, settings):
    with harbour.open() as project:
        harbour.learn(project, **settings)
        why = project.inspector.explain(FORGOTTEN, "boat")
    assert why.views["image"] > 0.5
    assert math.isnan(why.presence)
    assert "whatever the views say" in why.note


def test_disagreement_is_marked_as_in_the_queue(project):
    suggestions = [*project.suggestions(limit=20), *project.suggestions(min_probability=0, disagreement=True)]
    marks = [project.inspector.explain(each.image, each.tag).views_disagree for each in suggestions[:40]]
    assert marks == [each.views_disagree for each in suggestions[:40]]
    assert len(set(marks)) == 2


def test_similar_images_are_split_by_the_tag_as_it_stands(project):
    why = project.inspector.explain(FORGOTTEN, "boat")
    assert all("boat" in project.image(path).tags for path in why.similar_with)
    assert not any("boat" in project.image(path).tags for path in why.similar_without)
    assert FORGOTTEN not in why.similar_without
    nearest = next(iter(why.similar_with))
    project.review([tagfix.Verdict(nearest, "boat", "no")])
    after = project.inspector.explain(FORGOTTEN, "boat")
    assert nearest in after.similar_without
    assert nearest not in after.similar_with


def test_the_shortlist_finds_the_exact_neighbours():
    random = np.random.default_rng(0)
    features = random.normal(size=(3000, 20)) @ random.normal(size=(20, 200)) + random.normal(
        size=(3000, 200)
    )
    unit = features - features.mean(axis=0)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    everyone = np.ones(3000, bool)
    found = Similarity(View(features.astype(np.float16), everyone)).nearest(7, everyone, 6)
    assert len(set(found) & set(np.argsort(-unit @ unit[7])[1:7].tolist())) >= 5
    assert list(found.values()) == pytest.approx(unit[list(found)] @ unit[7], abs=0.02)


def test_the_weights_follow_a_verdict_and_a_rename(harbour, project):
    first = project.inspector.explain(FORGOTTEN, "boat")
    project.review([tagfix.Verdict(FORGOTTEN, "boat", "no")])
    harbour.learn(project)
    project.vocabulary.rename("boat", "ship")
    why = project.inspector.explain(FORGOTTEN, "ship", 1)
    assert why.weights == (*first.weights, -1)
    assert (why.verdict, why.presence, why.words) == (
        "no",
        first.presence,
        pytest.approx(first.words, abs=0.01),
    )


def test_earlier_iterations_are_not_loaded(harbour, project, monkeypatch):
    harbour.learn(project, 4)
    project.suggestions()
    read, arrays = [], iterations.StoredIteration.arrays

    def noting(iteration, prefix):
        read.append(prefix)
        return arrays(iteration, prefix)

    monkeypatch.setattr(iterations.StoredIteration, "arrays", noting)
    assert len(project.inspector.explain(FORGOTTEN, "boat").weights) == 6
    assert "pairs/" not in read


def test_a_tag_added_by_a_verdict_is_explained_before_and_after_it_is_learned(harbour, project):
    project.inspector.explain(FORGOTTEN, "boat")
    project.review(tagfix.Verdict(each.path, "ferry", "yes") for each in project.images(tag="boat")[:20])
    why = project.inspector.explain(FORGOTTEN, "ferry")
    assert why.presence > 0.5 and set(why.verdicts.values()) == {"yes"}
    assert len(why.similar_with) == 6
    harbour.learn(project)
    why = project.inspector.explain(FORGOTTEN, "ferry")
    assert 0 <= why.presence <= 1
    assert np.isnan(why.weights).tolist() == [False, True, False]


def test_an_iteration_with_other_views_still_gives_what_it_stored(harbour, project):
    before = project.inspector.explain(FORGOTTEN, "boat")
    harbour.learn(project, text_view="none")
    why = project.inspector.explain(FORGOTTEN, "boat", 1)
    assert (why.views, why.similar_with, why.words) == (before.views, before.similar_with, before.words)


def test_explaining_starts_no_encoding(harbour):
    with harbour.open() as project:
        why = project.inspector.explain(FORGOTTEN, "water")
        assert not list((project.folder / "cache").glob("dinov2*/rows"))
    assert (why.iteration, why.given, why.weights) == (None, True, (1,))
    assert "not ready" in why.note


def test_lost_features_are_named_and_cost_nothing_else(harbour, project):
    (harbour.folder / "features.npz").unlink()
    shutil.rmtree(project.folder / "cache", ignore_errors=True)
    why = project.inspector.explain(FORGOTTEN, "boat")
    assert "features.npz" in why.note
    assert why.presence > 0.5


def test_explaining_does_not_wait_for_a_run_that_is_encoding(harbour, project):
    encoding, explained = threading.Event(), threading.Event()

    def hold(stage, done, total):
        if stage.startswith("Encoding"):
            encoding.set()
            explained.wait(20)
            progress.cancel()

    def run():
        with pytest.raises(tagfix.Cancelled):
            project.run(views={}, image_views=("classic",), progress=progress)

    project.refresh()
    progress, thread = tagfix.Progress(hold), threading.Thread(target=run)
    thread.start()
    assert encoding.wait(20)
    why = project.inspector.explain(FORGOTTEN, "boat")
    still_running = thread.is_alive()
    explained.set()
    thread.join()
    assert still_running
    assert why.presence > 0.5


def test_words_are_weighed_for_a_sentence_encoder_too(harbour, monkeypatch):
    def encode(encoder, text):
        row = np.zeros(MiniLm.width)
        row[[sum(word.encode()) % MiniLm.width for word in text.split()]] = 1
        return row

    monkeypatch.setattr(MiniLm, "encode", encode)
    monkeypatch.setattr(MiniLm, "prepare", lambda encoder, progress: None)
    with harbour.open() as project:
        harbour.learn(project, text_view="minilm")
        assert next(iter(project.inspector.explain(FORGOTTEN, "boat").words)) == "sail"


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (("no.png", "boat"), "no image"),
        ((CLEAR, "baot"), "did you mean 'boat'"),
        ((CLEAR, "boat", 9), "no iteration 9"),
    ],
)
def test_a_wrong_name_is_refused(project, question, message):
    with pytest.raises(tagfix.TagfixError, match=message):
        project.inspector.explain(*question)
