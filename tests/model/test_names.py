import numpy as np

from tagfix.model.features.names import Names
from tagfix.model.features.regions import Regions, pack
from tagfix.model.numerics import unit_rows
from tagfix.progress import Progress
from tagfix.workers import Workers


def test_a_lone_tag_does_not_claim_what_a_built_in_name_fits_better():
    random = np.random.default_rng(0)
    words = unit_rows(random.normal(size=(41, 768))).astype(np.float32)
    shown = np.arange(200) % 40
    # A tenth of the pictures show the tag, and as many show something related.
    fits = np.select([np.arange(200) % 10 == 0, np.arange(200) % 10 == 1], [0.4, 0.14])
    pictures = fits[:, None] * words[0] + 0.3 * words[1 + shown]
    vectors = pictures[:, None] + unit_rows(random.normal(size=(200, 9, 768)))
    names = Names(Regions.of(pack(vectors.astype(np.float32))), words[:1], words[1:])
    logits = names.logits(np.array([0]), Workers(1), Progress())
    found = names.chances(np.array([0]), logits)(logits)[:, 0] > 0.5
    assert found[fits == 0.4].all() and not found[fits < 0.4].any()
