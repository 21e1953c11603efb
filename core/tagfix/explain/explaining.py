"""Explains one tag on one image."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tagfix.explain.results import Explanation
from tagfix.explain.sources import Sources, Unavailable
from tagfix.explain.weights import column_in, weight_history
from tagfix.explain.words import word_effects
from tagfix.keys import holds, images_of, pair_keys, tag_span, tags_of
from tagfix.learning.error_chances import readable
from tagfix.learning.learned import Learned
from tagfix.learning.outcomes import frame_pairs, stored_pairs
from tagfix.model.contract import KEPT_ERROR
from tagfix.model.learner import described
from tagfix.model.numerics import logit
from tagfix.progress import Progress
from tagfix.review.verdicts import ANSWERS
from tagfix.review.view_quality import disagreement
from tagfix.rules.rulebook import rules_bearing_on
from tagfix.settings import BASELINE, STEPS
from tagfix.store import lookup
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.slots import tags_on
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs

SIMILAR_IMAGES = 6
STRONGEST = 6
FAINTEST_EFFECT = 0.01
LOST = "The files of this iteration are gone. `tagfix run --reset` learns again, and keeps the verdicts."
ONE_CLASS = "Each image has one tag at most, so the classes share one chance."
ONE_SPELLING = "Only one spelling of a tag is suggested for an image."
NEVER_CHANGED = "With this method and mode the tag stays as it is here, whatever the views say."


def explain(
    sources: Sources,
    path: str,
    name: str,
    iteration: StoredIteration | None,
    effects: bool,
    progress: Progress,
) -> Explanation:
    state = sources.store.state
    image, tag = lookup.image_id(state.catalog.images, sources.store.root, path), lookup.tag_id(state, name)
    key = pair_keys(np.array([image]), tag)
    given = bool((holds(sources.frame(state).given_keys, key) | holds(state.given.keys, key))[0])
    answer = state.answers(key)[0]
    lost = iteration is not None and readable(iteration) is None
    iteration = None if lost else iteration
    pairs = current_suggestions(iteration, state.given).pairs
    explanation = Explanation(
        image=state.catalog.images.paths[image],
        tag=name,
        iteration=iteration.summary.number if iteration else None,
        given=given,
        verdict=ANSWERS[answer] if answer <= Answer.UNSURE else None,
        presence=math.nan,
        views={},
        views_disagree=False,
        weights=tuple(weight_history(sources.store.iterations.all, state, image, tag, given)),
        tags=tuple(state.tags.names[other] for other in tags_on(state, image)),
        rules=rules_bearing_on(state, pairs, image, tag),
        root=sources.store.root,
    )
    own = sources.pairs(state, iteration, tag)
    own = own.take(np.flatnonzero(own.keys == key))
    views = iteration.summary.views if iteration else ()
    explanation = _with_chances(explanation, own, views)
    try:
        explanation = _with_similar(explanation, sources, state, image, tag, progress)
        progress.step("Explaining")
        explanation = _with_model(explanation, sources, state, iteration, own, key, effects, progress)
    except Unavailable as reason:
        explanation = replace(explanation, note=LOST if lost else str(reason))
    chances = [explanation.views.get(view, math.nan) for view in iteration.summary.views] if iteration else []
    disagree = disagreement(state, iteration)(np.array([tag]), np.array([chances]))
    return replace(explanation, views_disagree=bool(disagree[0]))


def _with_chances(explanation: Explanation, pair: StoredPairs, views: tuple[str, ...]) -> Explanation:
    """`pair` holds the one pair, or none."""
    if not len(pair.keys):
        return explanation
    presence, terms = (
        float(pair.presence[0]),
        dict(zip((*views, *STEPS), pair.terms[0].tolist(), strict=True)),
    )
    chances = zip(views, pair.view_presence[0].tolist(), strict=True)
    terms = {name: term for name, term in terms.items() if abs(term) > 0}
    return replace(
        explanation,
        presence=presence,
        views={view: chance for view, chance in chances if not math.isnan(chance)},
        terms=terms and {BASELINE: float(logit(np.array(presence))) - sum(terms.values()), **terms},
    )


def _with_similar(
    explanation: Explanation, sources: Sources, state: State, image: int, tag: int, progress: Progress
) -> Explanation:
    frame = sources.frame(state)
    if (row := frame.row_of[image]) < 0:
        raise Unavailable("The image is no longer in the collection.")
    built = sources.views(state, progress)
    view = next((name for name, each in built.views.items() if each.present[row]), None)
    if view is None:
        raise Unavailable("The image could not be read, and has no text to go by.")
    tagged = lookup.images_with(state, tag)
    # The frame also gives a tag to the images of its children.
    tagged[images_of(frame.given_keys[tag_span(frame.given_keys, tag)])] = True
    tagged[images_of(state.removed[tag_span(state.removed, tag)])] = False
    tagged = tagged[frame.image_ids]

    def nearest(among: np.ndarray) -> dict[str, float]:
        found = sources.similarity(built, view).nearest(row, among, SIMILAR_IMAGES)
        return {state.catalog.images.paths[frame.image_ids[each]]: found[each] for each in found}

    return replace(explanation, similar_with=nearest(tagged), similar_without=nearest(~tagged))


def _with_model(
    explanation: Explanation,
    sources: Sources,
    state: State,
    iteration: StoredIteration | None,
    stored: StoredPairs,
    key: np.ndarray,
    effects: bool,
    progress: Progress,
) -> Explanation:
    image, tag = int(images_of(key)[0]), int(tags_of(key)[0])
    if state.is_left_out(tag):
        raise Unavailable("The tag is left out of the learning.")
    if state.excluded[image]:
        raise Unavailable("The image is excluded from the learning.")
    if iteration is None and not len(stored.keys):
        raise Unavailable("Nothing has been learned yet.")
    learned = sources.learned(iteration, state, progress)
    frame, posterior = learned.frame, learned.posterior(state)
    row, column = frame.row_of[image], frame.column_of[tag]
    if posterior.new[column] and not len(stored.keys):
        pair = stored_pairs(posterior.new_pair(row, column), frame)
        explanation = _with_chances(explanation, pair, posterior.views)
    elif posterior.learned[column]:
        explanation = _with_scorer(explanation, learned, stored, row, column)
        explanation = _with_effects(explanation, learned, row, column) if effects else explanation
    elif not len(stored.keys):
        is_known = iteration and column_in(iteration, state, tag) is not None
        raise Unavailable(
            "The tag has too few examples to learn from." if is_known else "The tag is not learned yet."
        )
    if abs(shift := explanation.terms.get("verdicts", 0)) >= FAINTEST_EFFECT:
        rows = posterior.likest_answered(row, column, shift > 0, SIMILAR_IMAGES)
        paths = [state.catalog.images.paths[each] for each in frame.image_ids[rows]]
        explanation = replace(explanation, verdicts=dict.fromkeys(paths, "yes" if shift > 0 else "no"))
    if "rules" in explanation.terms and not explanation.rules:
        explanation = replace(
            explanation, rules=(ONE_CLASS if posterior.trust.class_strength else ONE_SPELLING,)
        )
    return explanation


def _with_scorer(
    explanation: Explanation, learned: Learned, stored: StoredPairs, row: int, column: int
) -> Explanation:
    frame, views, iteration = learned.frame, learned.outcome.views, learned.iteration
    if len(stored.keys) and not explanation.views:  # Only a verdict or a rule has made it doubtful.
        moved = frame_pairs(stored, frame)
        pair = stored_pairs(described(moved, learned.scorer, np.ones(1, bool)), frame)
        explanation = _with_chances(explanation, replace(pair, error=stored.error), views)
    elif not len(stored.keys):
        pair = learned.first_pairs(np.array([row]), column)
        explanation, doubtful = _with_chances(explanation, pair, views), (pair.error >= KEPT_ERROR).any()
        doubted = sum(chance - 0.5 for chance in explanation.views.values()) * (0.5 - explanation.given) > 0
        ruled_out = learned.setup.settings.mode == ("missing" if explanation.given else "wrong")
        if (ruled_out and doubtful) or (doubted and explanation.presence == explanation.given):
            explanation = replace(explanation, presence=math.nan, terms={}, note=NEVER_CHANGED)
        elif doubtful and iteration and frame.image_ids[row] in iteration.image_ids:
            # The iteration did not keep the pair, so learning the tag again must not make it doubtful.
            explanation = _with_chances(explanation, replace(pair, error=np.array([KEPT_ERROR])), views)
    return explanation


def _with_effects(explanation: Explanation, learned: Learned, row: int, column: int) -> Explanation:
    frame, effects = learned.frame, learned.scorer.tag_effects(row, column)
    tags = {frame.state.tags.names[frame.tag_ids[other]]: effect for other, effect in effects.items()}
    return replace(
        explanation, words=_strongest(word_effects(learned, row, column)), other_tags=_strongest(tags)
    )


def _strongest(effects: Mapping[str, float]) -> dict[str, float]:
    telling = [name for name, effect in effects.items() if abs(effect) >= FAINTEST_EFFECT]
    return {name: effects[name] for name in sorted(telling, key=lambda name: -abs(effects[name]))[:STRONGEST]}
