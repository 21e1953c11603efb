"""Small collections with a known truth, and a short way to learn them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from tagfix.model.contract import Annotations, Answers, Labels, Verdicts, View
from tagfix.model.features.names import Names
from tagfix.model.features.regions import Regions, pack
from tagfix.model.learner import Learner
from tagfix.model.numerics import unit_rows
from tagfix.model.outcomes import decided
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


@dataclass
class World:
    truth: np.ndarray
    given: np.ndarray
    views: dict

    def rows(self, chosen):
        views = {name: View(view.features[chosen], view.present[chosen]) for name, view in self.views.items()}
        return World(self.truth[chosen], self.given[chosen], views)

    def verdicts(self, rows, columns, seen=True):
        rows, columns = np.broadcast_arrays(rows, columns)
        return Verdicts(rows, columns, self.truth[rows, columns], np.full(len(rows), seen))

    def learner(self, **settings):
        return Learner(self.views, len(self.given), Settings(**settings))

    def labels(self, verdicts=None, volunteered=False, **more):
        verdicts = verdicts or Verdicts()
        rows, columns, present = (
            part[verdicts.seen] for part in (verdicts.rows, verdicts.columns, verdicts.present)
        )
        answers = Answers(
            rows, columns, present, np.full(len(rows), "reviewer"), np.full(len(rows), volunteered)
        )
        return Labels(sparse.csr_array(self.given), verdicts, **{"answers": answers, **more})


def dense(features, present=None):
    present = np.ones(len(features), bool) if present is None else present
    return View((features * present[:, None]).astype(np.float32), present)


def make_world(images=400, tags=5, missing=0.3, wrong=0.03, blur=1.2, text=False, truth=None, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random((images, tags)) < 0.3 if truth is None else truth
    given = np.where(truth, random.random(truth.shape) >= missing, random.random(truth.shape) < wrong)
    signal = truth @ random.normal(size=(truth.shape[1], 32))
    views = {"image": dense(signal + blur * random.normal(size=signal.shape))}
    if text:
        words = np.hstack([truth & (random.random(truth.shape) < 0.6), random.random((len(truth), 20)) < 0.1])
        views["text"] = text_view(words)
    return World(truth, given, views)


def text_view(words):
    unit = words / np.sqrt(np.maximum(words.sum(axis=1, keepdims=True), 1))
    return View(sparse.csr_array(unit.astype(np.float32)), words.any(axis=1))


def scenes_world(images=900, scenes=12, tags=6, seed=0):
    """The tagger left each of the first three tags off all the images of some scenes."""
    random = np.random.default_rng(seed)
    scene, shown = np.arange(images) % scenes, random.random((scenes, tags)) < 0.5
    given = shown & ~((random.random(shown.shape) < 0.5) & (np.arange(tags) < 3))
    features = random.normal(size=(scenes, 32))[scene] + 0.7 * random.normal(size=(images, 32))
    return World(shown[scene], given[scene], {"image": dense(features)})


def names_for(truth, regions=9, blur=0.35, seed=4):
    """Each true tag fills three regions of its picture, which then resemble its name."""
    random, (images, tags) = np.random.default_rng(seed), truth.shape
    words = unit_rows(random.normal(size=(tags + 40, 96)))
    shown = tags + random.integers(40, size=(images, regions))
    for row, own in enumerate(truth):
        filled = np.repeat(random.permutation(np.flatnonzero(own)), 3)[:regions]
        shown[row, random.permutation(regions)[: len(filled)]] = filled
    vectors = blur * words[shown] + unit_rows(random.normal(size=(images, regions, 96)))
    return Names(Regions.of(pack(vectors.astype(np.float32))), words[:tags], words[tags:])


def crowd_for(world, answer, accuracies, per_image=3, seed=0):
    """`answer(truth, accuracy, random)` gives one person's tags. The world's given tags become the vote."""
    random, images = np.random.default_rng(seed), len(world.truth)
    people = np.concatenate([random.permutation(len(accuracies))[:per_image] for _ in range(images)])
    rows = np.repeat(np.arange(images), per_image)
    tags = answer(world.truth[rows], np.array(accuracies)[people], random)
    votes = tags.reshape(images, per_image, -1).mean(axis=1)
    world.given = (
        np.eye(votes.shape[1], dtype=bool)[votes.argmax(axis=1)] if (tags.sum(1) == 1).all() else votes >= 0.5
    )
    return Annotations(rows, people, sparse.csr_array(tags))


def learn(world, previous=None, *, learner=None, only=None, jobs=1, verdicts=None, labels=None, **settings):
    """One iteration, with the verdicts applied to its pairs."""
    labels = labels or world.labels(verdicts)
    outcome = (learner or world.learner(**settings)).iterate(
        labels, previous, Workers(jobs), Progress(), only
    )
    return replace(outcome, pairs=decided(outcome.pairs, labels.verdicts))


def presence(outcome, world):
    chances = world.given.astype(np.float32)
    chances[outcome.pairs.rows, outcome.pairs.columns] = outcome.pairs.presence
    return chances


def errors_left(outcome, world, among=np.s_[:]):
    """As a share of the errors that were given."""
    wrong_after = (presence(outcome, world) > 0.5) != world.truth
    return wrong_after[among].sum() / (world.given != world.truth)[among].sum()


def assumed(outcome):
    return {name: holds == "True" for name, holds, *_ in outcome.model.shared["assumptions"].tolist()}
