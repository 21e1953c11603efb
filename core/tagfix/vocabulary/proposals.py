"""Proposes tags: the built-in names that the pictures show, and that the collection lacks."""

from dataclasses import dataclass, replace

import numpy as np

from tagfix.encoders import everyday_names, name_vectors, plain_words
from tagfix.encoders.cache import cache_errors
from tagfix.encoders.choice import name_reader_at_hand, pixel_encoder
from tagfix.encoders.encoding import encode_missing
from tagfix.errors import TagfixError
from tagfix.model.features.names import name_directions, open_shares
from tagfix.model.features.regions import Regions
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.store import Store

MOST_ENCODED, MOST_COUNTED = 1_000, 5_000
"""So many random images are encoded for this. More are counted if they are encoded already."""
SEEN, PLAINLY_SEEN = 0.25, 0.5
"""A name's share of a picture's best regions. It must be plainly seen once to be proposed."""
SAME_MEANING = 0.7
"""The cosine from which a name is taken for one of the collection's tags."""
SAMPLES = 5


@dataclass(frozen=True)
class ProposedTag:
    tag: str
    images: int
    """On how many it is seen. In a large collection, this is estimated from a sample."""
    samples: tuple[str, ...]
    """The images that show it best."""


def propose_tags(
    store: Store, limit: int | None, settings: Settings, progress: Progress
) -> list[ProposedTag]:
    if limit is not None and limit < 0:
        raise TagfixError("the limit must be 0 or more")
    state = store.state
    images, tags = state.catalog.images, [state.tags.names[tag] for tag in state.vocabulary]
    ids = np.random.default_rng(0).permutation(images.in_order[~state.excluded[images.in_order]])
    settings = replace(settings, image_views=(name_reader_at_hand(settings, store.cache),), views={})
    regions, stands_for = _sampled_regions(store, ids, settings, progress)
    own, everyday = name_vectors(tags, settings, store.cache, store.workers, progress)
    directions = name_directions(everyday, everyday)
    shares = open_shares(regions, directions, progress)
    likeness = directions @ name_directions(own, everyday).T
    is_new = (likeness < SAME_MEANING).all(axis=1) & (shares.max(axis=0) > PLAINLY_SEEN)
    counts, known = (shares > SEEN).sum(axis=0), set(map(plain_words, tags))
    proposed = []
    for slot in np.argsort(-counts, kind="stable"):
        if is_new[slot] and plain_words(name := everyday_names()[slot]) not in known:
            best = ids[np.argsort(-shares[:, slot])[: min(SAMPLES, counts[slot])]]
            samples = tuple(images.paths[image] for image in best)
            proposed.append(ProposedTag(name, round(counts[slot] * stands_for), samples))
    return proposed[:limit]


def _sampled_regions(
    store: Store, ids: np.ndarray, settings: Settings, progress: Progress
) -> tuple[Regions, float]:
    """Those of the first of the images, and how many images each that has regions stands for."""
    images, (kind,) = store.state.catalog.images, settings.image_views
    encoder, first = pixel_encoder(kind, settings, store.cache), ids[:MOST_ENCODED].tolist()
    files = [store.root / images.paths[image] for image in first]
    digests = store.fingerprints.update(store.root, images, first, progress)
    with cache_errors(store.cache):
        stage, cached = f"Encoding images ({kind})", encoder.store(store.cache)
        rows, _ = encode_missing(
            encoder, digests, files.__getitem__, stage, store.cache, store.workers, progress
        )
        further = cached.find(store.fingerprints.known(ids[MOST_ENCODED:MOST_COUNTED].tolist()))
    if not (rows >= 0).any():
        raise TagfixError(f"{store.root}: none of the images can be read; see `tagfix inspect`")
    return cached.regions(np.append(rows, further)), len(ids) / (len(rows) + (further >= 0).sum())
