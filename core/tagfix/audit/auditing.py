"""Starts and extends a project's audits."""

from dataclasses import replace

import numpy as np

from tagfix.audit.draw import Design, Draw, Population, by_image
from tagfix.audit.population import audited_images, population, within
from tagfix.audit.result import Audit
from tagfix.errors import TagfixError
from tagfix.search.query import images_where
from tagfix.store import lookup
from tagfix.store.state import State
from tagfix.store.store import Store

MOST_QUESTIONS = 100_000
RESERVE = 16
"""So many times the questions are drawn at once, which is enough to halve the intervals twice."""
LEAST_RESERVE = 2000


def list_audits(store: Store, state: State) -> list[Audit]:
    """The oldest first, each with the answers that it has in this state."""
    return [Audit(stored, state) for stored in store.audits.all]


def start_audit(store: Store, questions: int, tag: str | None, seed: int | None, where: str | None) -> Audit:
    """Draw and store an audit's questions: on all pairs, on one tag's, or on a query's images."""
    _check(questions)
    if seed is not None and seed < 0:
        raise TagfixError(f"{seed} is no seed: give a whole number from 0 up")
    store.database.require_writer()
    state, where = store.state, (where or "").strip() or None
    tag_id = None if tag is None else lookup.tag_id(state, tag)
    images = audited_images(state)
    pairs = population(
        state, store.iterations.get(), tag_id, images[images_where(store, where, state)[images]]
    )
    if not len(pairs.images) or not len(pairs.tags):
        scope = f" that fit {where!r}" if where else " and tags"
        raise TagfixError(f"{store.source.path}: there is nothing to audit without images{scope}")
    count = min(max(RESERVE * questions, LEAST_RESERVE), MOST_QUESTIONS)
    random = np.random.default_rng(seed)
    arrays = drawn_arrays(state, pairs, Design(pairs, questions).draw(count, random))
    size = min(questions, len(arrays["keys"]))
    audit = store.audits.new(len(store.audits.all) + 1, state.log.position, tag_id, size, where)
    return Audit(store.audits.save(audit, _grouped(arrays, 0, size, random)), store.state)


def drawn_arrays(state: State, pairs: Population, draw: Draw) -> dict[str, np.ndarray]:
    """As `StoredAudit` has them."""
    return vars(draw) | {
        "images": pairs.images,
        "tags": state.wanted[within(state.wanted, pairs.images, pairs.tags)],
        "known_images": np.array(len(state.catalog.images.paths)),
    }


def extend_audit(store: Store, number: int | None, questions: int) -> Audit:
    """Draw more questions for that audit, or else for the latest."""
    _check(questions)
    store.database.require_writer()
    number = len(store.audits.all) if number is None else number
    if not 1 <= number <= len(store.audits.all):
        raise TagfixError(f"{store.source.path}: there is no such audit; start one with --questions N")
    audit = store.audits.all[number - 1]
    drawn = len(audit.arrays["keys"])
    if audit.size == audit.arrays["sizes"].sum():
        raise TagfixError(f"audit {number} already asks about every pair")
    if audit.size + questions > drawn < audit.arrays["sizes"].sum():
        raise TagfixError(
            f"audit {number} can grow by at most {drawn - audit.size:,} questions; start a new one"
        )
    size = min(audit.size + questions, drawn)
    arrays = _grouped(audit.arrays, audit.size, size, np.random.default_rng(size))
    return Audit(store.audits.save(replace(audit, size=size), arrays), store.state)


def _grouped(
    arrays: dict[str, np.ndarray], start: int, stop: int, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """With this stretch of the questions put in order by image."""
    order = np.arange(len(arrays["keys"]))
    order[start:stop] = start + by_image(arrays["keys"][start:stop], random)
    return arrays | {name: arrays[name][order] for name in ("keys", "strata")}


def _check(questions: int) -> None:
    if not 1 <= questions <= MOST_QUESTIONS:
        raise TagfixError(f"an audit takes 1 to {MOST_QUESTIONS:,} questions, not {questions:,}")
