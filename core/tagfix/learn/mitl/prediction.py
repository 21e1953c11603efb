"""Scores a block of images with a saved model."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagfix.errors import TagfixError
from tagfix.learn.contract import Model, NameEvidence, Prediction, View
from tagfix.learn.mitl import model as stored
from tagfix.learn.mitl.noise.likelihood import posterior
from tagfix.learn.mitl.scores.content import name_scores, only_where
from tagfix.learn.mitl.scores.kinds import NAME, OTHER_TAGS, TAGS, Evidence, ScoreId, of_view
from tagfix.learn.mitl.scores.ridge import along
from tagfix.learn.numerics import logit, sigmoid
from tagfix.learn.outcomes import in_mode


def predict(
    model: Model, views: Mapping[str, View], names: NameEvidence | None, given: sparse.csr_array | None
) -> Prediction:
    known, learned = model.shared["encoded"].tolist(), model.per_tag["learned"]
    if given is None and names is None and known and not any(name in views for name in known):
        raise TagfixError(f"the tags were learned from the view {' or '.join(known)}: predict from that")
    counts = [len(view.present) for view in views.values()] + ([len(names.images)] if names else [])
    shape = max(counts, default=0) if given is None else given.shape[0], len(learned)
    if not learned.any():
        return Prediction(np.full(shape, np.nan, np.float32), {})
    states = None if given is None else given.toarray() > 0
    scales, view_probabilities = stored.scales(model), stored.view_probabilities(model)
    scores = _scores(model, scales.score_ids, views, names, states)
    blanks = {
        score_id: np.full(shape, 1 if score_id.kind == "lacks" else np.nan, np.float32)
        for score_id in scales.score_ids
    }
    evidence = scales.apply(blanks | scores)
    logits = {
        view: np.where(np.isnan(scores[of_view(scores, view)[0]]), np.nan, alone(evidence))
        for view, alone in view_probabilities.alone.items()
        if of_view(scores, view)
    }
    truth = np.broadcast_to(view_probabilities.blend(logits), shape)
    if known and known[0] in logits:
        first = logits[known[0]]
        others = [~np.isnan(logits[view]) for view in logits if view not in (known[0], TAGS)]
        truth = np.where(
            np.isnan(first),
            truth,
            np.where(np.any(others, axis=0), view_probabilities.joint(evidence), first),
        )
    presence = sigmoid(truth) if states is None else _with_given(truth, states, model)
    blank = np.where(learned, np.float32(0), np.float32(np.nan))
    return Prediction(presence + blank, {view: sigmoid(logits[view]) + blank for view in logits})


def _scores(
    model: Model,
    score_ids: tuple[ScoreId, ...],
    views: Mapping[str, View],
    names: NameEvidence | None,
    given: np.ndarray | None,
) -> Evidence:
    planes = {score_id: model.per_tag.get(f"plane_{number}") for number, score_id in enumerate(score_ids)}
    scores: Evidence = {}
    for name, space in stored.spaces(model).items():
        if name in views:
            present, lifted = views[name].present, space.lift(space.reduce(views[name].features))
            for score_id in of_view(score_ids, name):
                if (plane := planes[score_id]) is not None:
                    scores[score_id] = only_where(present, along(lifted, plane))
                elif score_id.kind == "lacks":
                    scores[score_id] = (~present[:, None]).astype(np.float32)
    if names is not None and NAME in score_ids:
        scores[NAME] = name_scores(names, np.s_[:])
    if given is not None and (plane := planes.get(OTHER_TAGS)) is not None:
        others = given.sum(axis=1, keepdims=True) - given
        scores[OTHER_TAGS] = np.where(
            others > 0, along(_frequent_tags(model, given, plane.shape[1]), plane), np.nan
        )
    return scores


def _frequent_tags(model: Model, given: np.ndarray, width: int) -> np.ndarray:
    """The frequent tags' features from the given tags alone: each tag's chance on an average image."""
    places, features = model.per_tag["company_place"], np.zeros((len(given), width), np.float32)
    features[:, places] = _bayes(logit(model.per_tag["rates"]), given, model)
    features[:, 0] = 1
    return features


def _with_given(truth: np.ndarray, given: np.ndarray, model: Model) -> np.ndarray:
    return in_mode(_bayes(truth, given, model), given, str(model.shared["mode"]))


def _bayes(truth: np.ndarray, given: np.ndarray, model: Model) -> np.ndarray:
    rates, missing, wrong = (
        model.per_tag[name].clip(1e-4, 1 - 1e-4) for name in ("rates", "missing", "wrong")
    )
    slips = np.minimum(rates * (1 - missing) * wrong / (1 - wrong) / (1 - rates), 0.5)
    return posterior(truth, logit(1 - missing), logit(slips), given)
