"""Keeps a small audit going in the informative order, so that teaching also counts the errors left."""

import numpy as np

from tagfix.audit.auditing import drawn_arrays
from tagfix.audit.draw import Design
from tagfix.audit.errors_left import is_overtaken
from tagfix.audit.population import audited_images, population
from tagfix.audit.result import Audit
from tagfix.store.audits import RUNNING_SAMPLE
from tagfix.store.store import Store

QUESTIONS = 100


def renew_running_sample(store: Store) -> None:
    """Draw one if there is none, or if unseen changes have overtaken it."""
    state, sample, iteration = store.state, store.audits.running_sample, store.iterations.get()
    if iteration and (sample is None or is_overtaken(Audit(sample, state), state)):
        draw_running_sample(store, [iteration.summary.settings.seed, iteration.summary.step])


def draw_running_sample(store: Store, seed: list[int]) -> None:
    state = store.state
    pairs = population(state, store.iterations.get(), None, audited_images(state))
    if len(pairs.images) and len(pairs.tags):
        draw = Design(pairs, QUESTIONS).draw(QUESTIONS, np.random.default_rng(seed))
        sample = store.audits.new(RUNNING_SAMPLE, state.log.position, None, len(draw.keys), None)
        with store.lock:
            store.audits.save(sample, drawn_arrays(state, pairs, draw))
