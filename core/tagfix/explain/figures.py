"""The figures of each iteration, and how the reviewers' verdicts bore out the probabilities."""

from itertools import pairwise

import numpy as np

from tagfix.errors import TagfixError
from tagfix.explain.results import Agreement, Effect, IterationFigures
from tagfix.explain.sources import Sources
from tagfix.explain.weights import Flips
from tagfix.keys import tags_of
from tagfix.learning.error_chances import expected_errors, mistake_chances
from tagfix.learning.frame import Frame
from tagfix.model.contract import WEIGHT_BINS
from tagfix.store.current_pairs import current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.state import State

AGREEMENT_BINS = 10
HIGHEST_MISSING_RATE = 0.99


def timeline(sources: Sources, tag: int | None, state: State) -> list[IterationFigures]:
    frame, effects, made = sources.frame(state), sources.effects(state), []
    before = None
    for iteration in sources.store.iterations.all:
        number = iteration.summary.number
        try:
            if (number, tag) not in effects:
                effects[number, tag] = Flips(before, iteration, state, frame, tag).effect
            made.append(_figures(iteration, effects[number, tag], state, frame, tag))
            before = iteration
        except TagfixError:
            made.append(
                IterationFigures(
                    iteration=number,
                    flips=0,
                    weight_histogram=(0,) * WEIGHT_BINS,
                    missing_rate=np.nan,
                    wrong_rate=np.nan,
                )
            )
    return made


def _figures(
    iteration: StoredIteration, effect: Effect, state: State, frame: Frame, tag: int | None
) -> IterationFigures:
    figures, tag_ids = iteration.figures, current_tag_ids(iteration, state.given)
    chosen = np.ones(len(tag_ids), bool) if tag is None else tag_ids == tag
    rated = chosen & figures["learned"] & np.isfinite(figures["missing_rate"] + figures["wrong_rate"])
    missing, wrong = figures["missing_rate"][rated], figures["wrong_rate"][rated]
    starts, stops = np.searchsorted(frame.given_keys, [tag_ids[rated] << 32, (tag_ids[rated] + 1) << 32])
    given = stops - starts
    true = given * (1 - wrong) / (1 - missing.clip(max=HIGHEST_MISSING_RATE))
    errors = float(expected_errors(iteration)[chosen & (tag_ids >= 0)].sum())
    known = state.decided[state.decided["position"] <= iteration.position]
    known = known[np.isin(tags_of(known["key"]), tag_ids[chosen])]
    return IterationFigures(
        iteration=iteration.summary.number,
        flips=effect.added + effect.withdrawn + effect.decided,
        weight_histogram=tuple(figures["weight_histogram"][chosen].sum(axis=0, dtype=np.int64).tolist()),
        missing_rate=_pooled(missing, true),
        wrong_rate=_pooled(wrong, given),
        errors_left=errors + float(np.nansum(mistake_chances(known))) if rated.any() else np.nan,
        effect=effect,
    )


def _pooled(rates: np.ndarray, counts: np.ndarray) -> float:
    return float(np.average(rates, weights=counts if counts.any() else None)) if len(rates) else np.nan


def agreement(state: State, tag: int | None) -> list[Agreement]:
    verdicts = state.decided
    verdicts = verdicts[verdicts["seen"] & ~np.isnan(verdicts["probability"])]
    if tag is not None:
        verdicts = verdicts[tags_of(verdicts["key"]) == tag]
    agreed = (verdicts["answer"] == Answer.YES) != verdicts["given"]
    bins = (verdicts["probability"] * AGREEMENT_BINS).astype(int).clip(max=AGREEMENT_BINS - 1)
    return [
        Agreement(
            low=low / AGREEMENT_BINS,
            high=high / AGREEMENT_BINS,
            verdicts=int(inside.sum()),
            agreed=int(agreed[inside].sum()),
            expected=float(verdicts["probability"][inside].sum()),
        )
        for low, high in pairwise(range(AGREEMENT_BINS + 1))
        if (inside := bins == low).any()
    ]
