"""One suite of checks for every kind of evidence."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from model.synthetic import make_world, names_for
from tagfix.model.contract import NewImages, UserScores
from tagfix.model.evidence import KINDS
from tagfix.model.evidence.base import Task
from tagfix.model.evidence.diligence import Diligence
from tagfix.model.evidence.other_tags import OtherTags
from tagfix.model.features.prepared import Prepared
from tagfix.model.numerics import roc_auc
from tagfix.model.training import Training
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

IMAGES, TAGS = 200, 6
EVERY_ROW = slice(0, IMAGES)
every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)


@pytest.fixture(scope="module")
def world():
    truth = np.random.default_rng(0).random((IMAGES, TAGS)) < 0.3
    truth[:, 1] = truth[:, 0]
    world = make_world(truth=truth, missing=0.1, text=True)
    scores = UserScores(
        np.arange(TAGS), (2 * truth - 1 + np.random.default_rng(1).normal(size=truth.shape)).astype("f")
    )
    return world, world.labels(names=names_for(truth), scores={"own": scores})


def fitted(kind, world, labels):
    work = Workers(1), Progress()
    training = Training.of(labels, Prepared(world.views, IMAGES, 0, *work), Settings(), None, {}, 0)
    parts = kind.fit(Task(training, np.arange(TAGS), *work))
    assert parts
    return parts


@every_kind
def test_scores_have_their_shape_and_do_not_depend_on_the_block_or_the_process(kind, world):
    for part in fitted(kind, *world):
        scores, rows = part.held_out(EVERY_ROW), np.array([3, 50, 199])
        assert scores.shape == (len(part.scores), IMAGES, TAGS)
        assert not np.isinf(scores).any()
        np.testing.assert_allclose(
            pickle.loads(pickle.dumps(part)).held_out(rows), scores[:, rows], atol=2e-3
        )


@every_kind
def test_an_image_s_own_answer_does_not_move_its_scores(kind, world):
    world, labels = world
    row, scores = int(np.flatnonzero(world.views["text"].present & world.given[:, 2])[0]), []
    for answer in (False, True):
        verdicts = replace(world.verdicts(np.array([row]), 0), present=np.array([answer]))
        parts = fitted(kind, world, world.labels(verdicts, names=labels.names, scores=labels.scores))
        scores.append(np.concatenate([part.held_out(EVERY_ROW)[:, row, 0] for part in parts]))
    # Only the tag's rate, which all the images share, knows of the answer.
    assert np.abs(scores[1] - scores[0]).max() < 0.1


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind is not Diligence], ids=lambda kind: kind.__name__
)
def test_scores_rise_with_the_truth_in_the_collection_and_on_new_images(kind, world):
    world, labels = world
    new = NewImages(IMAGES, world.views, labels.names.regions, labels.scores)
    for part in fitted(kind, world, labels):
        # Nobody has tagged a new image, so it has no other tags.
        for scores in [part.held_out(EVERY_ROW)] + ([] if kind is OtherTags else [part.predict(new)]):
            assert max(roc_auc(np.nan_to_num(each[:, 0]), world.truth[:, 0]) for each in scores) > 0.65
        assert part.predict(NewImages(1, {})) is None
