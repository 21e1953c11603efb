"""Small collections with a known truth, and a short way to learn them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagfix.model.contract import Labels, Verdicts, View
from tagfix.model.mitl import Mitl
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
        unit = words / np.sqrt(np.maximum(words.sum(axis=1, keepdims=True), 1))
        views["text"] = View(sparse.csr_array(unit.astype(np.float32)), words.any(axis=1))
    return World(truth, given, views)


def learn(world, previous=None, *, method=None, only=None, jobs=1, verdicts=None, names=None, **settings):
    method = method or Mitl(world.views, Settings(**settings))
    labels = Labels(sparse.csr_array(world.given), verdicts or Verdicts(), names)
    return method.iterate(labels, previous, Workers(jobs), Progress(), only)


def presence(outcome, world):
    chances = world.given.astype(np.float32)
    chances[outcome.pairs.rows, outcome.pairs.columns] = outcome.pairs.presence
    return chances


def errors_left(outcome, world, among=np.s_[:]):
    """As a share of the errors that were given."""
    wrong_after = (presence(outcome, world) > 0.5) != world.truth
    return wrong_after[among].sum() / (world.given != world.truth)[among].sum()
