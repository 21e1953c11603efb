"""Seeded images with a dense and a sparse view, which show three tags independently of each other."""

import numpy as np
from scipy import sparse

from tagfix.model.contract import View


def make_views(truth, seed=0, noise=1.0):
    random = np.random.default_rng(seed)
    images, tags = truth.shape
    pixels = 3 * truth @ np.eye(tags, 24) + noise * random.standard_normal((images, 24)) + 5
    chances = np.hstack([np.repeat(0.01 + 0.2 * truth, 8, axis=1), np.full((images, 30), 0.03)])
    words = random.random(chances.shape) < chances
    text = sparse.csr_array(words / np.sqrt(np.maximum(words.sum(1, keepdims=True), 1)))
    return {"image": View(pixels.astype(np.float16), np.ones(images, bool)), "text": View(text, words.any(1))}


def make_truth(images=600, shares=(0.5, 0.3, 0.2), seed=1):
    return np.random.default_rng(seed).random((images, len(shares))) < shares


def matrices(views):
    return [view.features for view in views.values()]
