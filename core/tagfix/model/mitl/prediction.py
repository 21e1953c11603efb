"""Scores a block of images with a saved model."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagfix.errors import TagfixError
from tagfix.model.contract import Model, NameEvidence, Prediction, View
from tagfix.model.features.projection import Features
from tagfix.model.mitl import model as stored
from tagfix.model.mitl.model import Family
from tagfix.model.mitl.noise.likelihood import posterior
from tagfix.model.mitl.scores.content import name_scores, only_where
from tagfix.model.mitl.scores.kinds import NAME, OTHER_TAGS, TAGS, Evidence, of_view
from tagfix.model.mitl.scores.ridge import along
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.outcomes import in_mode


def predict(
    model: Model, views: Mapping[str, View], names: NameEvidence | None, given: sparse.csr_array | None
) -> Prediction:
    known, tags = model.shared["encoded"].tolist(), len(model.per_tag["learned"])
    if given is None and names is None and known and not any(name in views for name in known):
        raise TagfixError(f"the tags were learned from the view {' or '.join(known)}: predict from that")
    counts = [len(view.present) for view in views.values()] + ([len(names.images)] if names else [])
    images = max(counts, default=0) if given is None else given.shape[0]
    states = None if given is None else given.toarray() > 0
    lifted = {
        name: (views[name].present, space.lift(space.reduce(views[name].features)))
        for name, space in stored.spaces(model).items()
        if name in views
    }
    truth = np.full((images, tags), np.nan, np.float32)
    by_view: dict[str, np.ndarray] = {}
    for family in stored.families(model):
        scores = _scores(model, family, lifted, names, states)
        truth[:, family.columns], logits = _logits(model, family, scores, images)
        for view, values in logits.items():
            by_view.setdefault(view, np.full_like(truth, np.nan))[:, family.columns] = sigmoid(values)
    if states is None or (not by_view and np.isnan(truth).all()):
        return Prediction(sigmoid(truth), by_view)
    presence = in_mode(_bayes(truth, states, model), states, str(model.shared["mode"]))
    return Prediction(presence + 0 * truth, by_view)


def _logits(
    model: Model, family: Family, scores: Evidence, images: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The logit of s, and that of each view."""
    known, shape = model.shared["encoded"].tolist(), (images, len(family.columns))
    scales, view_probabilities = family.scales, family.view_probabilities(model.shared["views"].tolist())
    whole = {
        score_id: scores.get(score_id, np.full(shape, 1 if score_id.kind == "lacks" else np.nan, np.float32))
        for score_id in scales.score_ids
    }
    if rates := family.rates:
        whole = rates.lifts(whole, family.names, np.zeros(shape, np.float32))
    evidence = scales.apply(whole)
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
    return truth, logits


def _scores(
    model: Model,
    family: Family,
    views: Mapping[str, tuple[np.ndarray, Features]],
    names: NameEvidence | None,
    given: np.ndarray | None,
) -> Evidence:
    """Each of the `views` is which images have it, and their lifted features."""
    score_ids, planes = family.scales.score_ids, family.planes
    scores: Evidence = {}
    for name, (present, lifted) in views.items():
        for score_id in of_view(score_ids, name):
            if score_id in planes:
                scores[score_id] = only_where(present, along(lifted, planes[score_id]))
            elif score_id.kind == "lacks":
                scores[score_id] = (~present[:, None]).astype(np.float32)
    if names is not None and NAME in score_ids:
        tags = names.tags[family.columns] - (model.shared["common_name"] if family.names else 0)
        scores[NAME] = name_scores(NameEvidence(names.images, tags), np.s_[:])
    if given is not None and (plane := planes.get(OTHER_TAGS)) is not None:
        others = given.sum(axis=1, keepdims=True) - given[:, family.columns]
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


def _bayes(truth: np.ndarray, given: np.ndarray, model: Model) -> np.ndarray:
    rates, missing, wrong = (
        model.per_tag[name].clip(1e-4, 1 - 1e-4) for name in ("rates", "missing", "wrong")
    )
    slips = np.minimum(rates * (1 - missing) * wrong / (1 - wrong) / (1 - rates), 0.5)
    return posterior(truth, logit(1 - missing), logit(slips), given)
