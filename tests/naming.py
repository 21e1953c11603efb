"""Stands in for SigLIP's text tower on the sample collection, so that names work without a model."""

import numpy as np

from sample_collection import TAGS
from tagfix.learning import features
from tagfix.model.contract import NameEvidence
from tagfix.model.numerics import unit_rows


def understand_names(sample, monkeypatch):
    """An image fits the names of its true tags, roughly. Any other name fits at random."""
    truth = np.array([[tag in sample.truth[image] for tag in TAGS] for image in sorted(sample.truth)])
    noise = np.random.default_rng(0).normal(size=(len(truth), len(TAGS) + 1))
    images = 0.1 * np.column_stack([truth, np.zeros(len(truth))]) + 0.015 * noise
    images = unit_rows(np.column_stack([images, np.ones(len(truth))])).astype(np.float32)

    def evidence(built, words, *_):
        axes = [next((n for n, tag in enumerate(TAGS) if tag in each), len(TAGS)) for each in words]
        return NameEvidence(images, np.eye(images.shape[1], dtype=np.float32)[axes])

    monkeypatch.setattr(features, "name_evidence", evidence)


def hide(sample, *tags):
    sample.save({image: [tag for tag in own if tag not in tags] for image, own in sample.given.items()})


def holders(sample, tag):
    return {image for image, own in sample.truth.items() if tag in own}


def overlap(found, wanted):
    """F1."""
    return 2 * len(found & wanted) / (len(found) + len(wanted))
