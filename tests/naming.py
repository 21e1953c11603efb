"""Stands in for SigLIP 2 on the sample collection, so that names work without a model."""

from dataclasses import replace

import numpy as np

from sample_collection import TAGS
from tagfix.learning import features, setup
from tagfix.model.features.regions import Regions, pack
from tagfix.model.numerics import unit_rows

REGIONS, OTHER_NAMES = 16, 40


def understand_names(sample, monkeypatch):
    """Each true tag fills three regions, which roughly fit its name. Any other name fits at random."""
    random, images = np.random.default_rng(0), sorted(sample.truth)
    words = unit_rows(random.normal(size=(len(TAGS) + OTHER_NAMES + 1, 384))).astype(np.float32)
    shown = len(TAGS) + random.integers(OTHER_NAMES, size=(len(images), REGIONS))
    for row, image in zip(shown, images, strict=True):
        filled = np.repeat([TAGS.index(tag) for tag in sorted(sample.truth[image])], 3)
        row[: len(filled)] = filled
    vectors = 0.4 * words[shown] + unit_rows(random.normal(size=(*shown.shape, 384)))
    regions, build = Regions.of(pack(vectors.astype(np.float32))), features.build_views

    def name_vectors(names, *_):
        places = [next((n for n, tag in enumerate(TAGS) if tag in each), -1) for each in names]
        return words[places], words[:-1]

    monkeypatch.setattr(features, "build_views", lambda *given: replace(build(*given), regions=regions))
    monkeypatch.setattr(setup, "name_vectors", name_vectors)


def hide(sample, *tags):
    sample.save({image: [tag for tag in own if tag not in tags] for image, own in sample.given.items()})


def holders(sample, tag):
    return {image for image, own in sample.truth.items() if tag in own}


def overlap(found, wanted):
    """F1."""
    return 2 * len(found & wanted) / (len(found) + len(wanted))
