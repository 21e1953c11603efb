"""Starts and extends a project's audits."""

import numpy as np

from tagfix.audit.draw import Design
from tagfix.audit.population import population, within
from tagfix.audit.result import Audit
from tagfix.errors import TagfixError
from tagfix.store import lookup
from tagfix.store.state import State
from tagfix.store.store import Store

MOST_QUESTIONS = 100_000
RESERVE = 16
"""So many times the questions are drawn at once, which is enough to halve the intervals twice."""
LEAST_RESERVE = 2000


def list_audits(store: Store, state: State) -> list[Audit]:
    return [Audit(stored, state) for stored in store.audits.all]


def start_audit(store: Store, questions: int, tag: str | None, seed: int | None) -> Audit:
    _check(questions)
    if seed is not None and seed < 0:
        raise TagfixError(f"{seed} is no seed: give a whole number from 0 up")
    store.database.require_writer()
    state = store.state
    tag_id = None if tag is None else lookup.tag_id(state, tag)
    pairs = population(state, store.iterations.get(), tag_id)
    if not len(pairs.images) or not len(pairs.tags):
        raise TagfixError(f"{store.source.path}: there is nothing to audit without images and tags")
    count = min(max(RESERVE * questions, LEAST_RESERVE), MOST_QUESTIONS)
    draw = Design(pairs, questions).draw(count, np.random.default_rng(seed))
    measured = {"images": pairs.images, "tags": state.wanted[within(state.wanted, pairs.images, pairs.tags)]}
    size = min(questions, len(draw.keys))
    return Audit(store.audits.add(state.log.position, tag_id, size, vars(draw) | measured), store.state)


def extend_audit(store: Store, number: int | None, questions: int) -> Audit:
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
    return Audit(store.audits.resize(audit, min(audit.size + questions, drawn)), store.state)


def _check(questions: int) -> None:
    if not 1 <= questions <= MOST_QUESTIONS:
        raise TagfixError(f"an audit takes 1 to {MOST_QUESTIONS:,} questions, not {questions:,}")
