"""Explains one tag on one image."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tagfix.explain.results import Explanation
from tagfix.explain.sources import Sources, Unavailable
from tagfix.explain.weights import column_in, weight_history
from tagfix.keys import find, holds, images_of, pair_keys, tag_span
from tagfix.learning.error_chances import readable
from tagfix.progress import Progress
from tagfix.review.verdicts import ANSWERS
from tagfix.review.view_quality import disagreement
from tagfix.rules.rulebook import rules_bearing_on
from tagfix.store import lookup
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.slots import tags_on
from tagfix.store.state import State

SIMILAR_IMAGES = 6
STRONGEST = 6
FAINTEST_EFFECT = 0.01
LOST = "The files of this iteration are gone. `tagfix run --reset` learns again, and keeps the verdicts."
NEVER_CHANGED = "With this method and mode the tag stays as it is here, whatever the views say."


def explain(
    sources: Sources, path: str, name: str, iteration: StoredIteration | None, progress: Progress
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
    )
    if iteration and (place := find(pairs.keys, key)[0]) >= 0:
        error = float(pairs.error[place])
        views = dict(zip(iteration.summary.views, pairs.view_presence[place].tolist(), strict=True))
        explanation = _with_chances(explanation, 1 - error if pairs.given[place] else error, views)
    try:
        explanation = _with_similar(explanation, sources, state, image, tag, progress)
        progress.step("Explaining")
        explanation = _with_model(explanation, sources, state, iteration, image, tag, progress)
    except Unavailable as reason:
        explanation = replace(explanation, note=LOST if lost else str(reason))
    chances = [explanation.views.get(view, math.nan) for view in iteration.summary.views] if iteration else []
    disagree = disagreement(state, iteration)(np.array([tag]), np.array([chances]))
    return replace(explanation, views_disagree=bool(disagree[0]))


def _with_chances(explanation: Explanation, presence: float, views: Mapping[str, float]) -> Explanation:
    views = {view: chance for view, chance in views.items() if not math.isnan(chance)}
    return replace(explanation, presence=presence, views=views)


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
    image: int,
    tag: int,
    progress: Progress,
) -> Explanation:
    if iteration is None:
        raise Unavailable("Nothing has been learned yet.")
    if (column := column_in(iteration, state, tag)) is None:
        left_out = state.is_left_out(tag)
        raise Unavailable(
            "The tag is left out of the learning." if left_out else "The tag is not learned yet."
        )
    if not iteration.figures["learned"][column]:
        raise Unavailable("The tag has too few examples to learn from.")
    replay, row = sources.replay(iteration, state, progress), sources.frame(state).row_of[image]
    # A pair that only a rule has raised is stored with a chance, but without views.
    if math.isnan(stored := explanation.presence) or not explanation.views:
        presence, views = replay.chances(np.array([row]), column)
        chances = {view: float(views[view][0]) for view in iteration.summary.views if view in views}
        explanation = _with_chances(
            explanation, float(presence[0]) if math.isnan(stored) else stored, chances
        )
        doubted = sum(chance - 0.5 for chance in explanation.views.values()) * (0.5 - explanation.given) > 0
        if doubted and explanation.presence == explanation.given:
            explanation = replace(explanation, presence=math.nan, note=NEVER_CHANGED)
    tags = {state.tags.names[other]: effect for other, effect in replay.tag_effects(row, column).items()}
    return replace(
        explanation, words=_strongest(replay.word_effects(row, column)), other_tags=_strongest(tags)
    )


def _strongest(effects: Mapping[str, float]) -> dict[str, float]:
    telling = [name for name, effect in effects.items() if abs(effect) >= FAINTEST_EFFECT]
    return {name: effects[name] for name in sorted(telling, key=lambda name: -abs(effects[name]))[:STRONGEST]}
