"""The noise model of a batch of tags, and the first chance that it gives each pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tagfix.model.assumptions import STORED_AS, Assumption, from_rows
from tagfix.model.batch import Batch, Block
from tagfix.model.contract import NewImages, Pairs, Prediction, View
from tagfix.model.evidence.base import NEIGHBOURS, TAGS, Task
from tagfix.model.features.regions import Rows
from tagfix.model.noise.checks import chances_of_sample, echoing_scores, selective_tagger, with_muted
from tagfix.model.noise.classes import NO_CLASS, Classes
from tagfix.model.noise.opinions import NameOpinion, ScoresOpinion, second_opinions
from tagfix.model.noise.per_view import Calibration, calibrate, roc_aucs
from tagfix.model.noise.rates import Pooled, Rates, weighted_sum
from tagfix.model.noise.sampling import Sample, draw
from tagfix.model.noise.solver import Pool
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.sources.tagger import log_ratio
from tagfix.model.sources.twins import TwinTags
from tagfix.settings import STEPS

TAGGER_DOUBT = 0.03
"""However careful a tagger seems, the content alone keeps this much of a say. Errors that follow the content
make a tagger look perfect."""
DOUBTED_EXAMPLES = 4
"""Averaging over what n examples leave unknown of a tag scales a logit by about √(n / (n + this))."""


class Shared(NamedTuple):
    """What the first batch settles for all the tags."""

    pooled: Pooled
    selective: Assumption
    echoes: tuple[str, ...]
    """The user's scores that only repeat the given tags."""
    scores: tuple[str, ...]
    """The names of the scores that the pool was fitted to."""

    def as_arrays(self) -> dict[str, np.ndarray]:
        (trend, spread), typical = self.pooled
        named = {"echoes": np.array(self.echoes, str), "scores": np.array(self.scores, str)}
        return {"trend": trend, "spread": spread, "typical": typical, **named}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Shared | None":
        """`arrays` also hold the assumptions. None if there is no pool among them."""
        if "trend" not in arrays:
            return None
        pooled = Pooled(Pool(arrays["trend"], arrays["spread"]), arrays["typical"])
        selective = next(each for each in from_rows(arrays[STORED_AS].tolist()) if each.name == "selective")
        return cls(pooled, selective, *(tuple(arrays[name].tolist()) for name in ("echoes", "scores")))


class Chances(NamedTuple):
    """For a block."""

    block: Block
    values: np.ndarray
    """The block's scores, with 0 where lacking."""
    content: np.ndarray
    """(rows, tags): the logits of s."""
    logits: np.ndarray
    moves: dict[str, np.ndarray]
    """What came after the evidence's own terms, by the view or step that it belongs to."""


@dataclass(frozen=True)
class NoiseModel:
    batch: Batch
    shared: Shared
    rates: Rates
    alone: dict[str, Calibration]
    """Each view's own calibration."""
    fallbacks: list[tuple[np.ndarray, Calibration]]
    """For the images (a mask) that lack a view on which the joint weights rely: a calibration without it."""
    twins: TwinTags | None
    classes: Classes | None
    class_strength: float
    sureness: np.ndarray
    """(tags,): the factor on the log-odds of a suggested change."""
    opinions: list[ScoresOpinion | NameOpinion]

    @classmethod
    def fit(cls, task: Task, shared: Shared | None) -> tuple[Self, Sample]:
        training, batch = task.training, Batch.of(task)
        sample = draw(batch, task)
        scores = tuple(
            f"{view} {each.name}"
            for view, each in zip(batch.evidence.views, batch.evidence.scores, strict=True)
        )
        shared = shared if shared and shared.scores == scores else None
        selective = shared.selective if shared else selective_tagger(task, batch, sample)
        echoes = shared.echoes if shared else echoing_scores(task, batch, sample, selective)
        if echoes:
            sample = draw(batch := with_muted(batch, echoes), task)
        rates = Rates.fit(task, batch, sample, selective.holds, shared and shared.pooled)
        content, presence = chances_of_sample(batch, rates, sample)
        views, speaks = batch.evidence.views, np.array([not s.diligence for s in batch.evidence.scores], bool)
        opinions = [
            each for each in second_opinions(task, batch, sample, presence) if each.view not in echoes
        ]
        alone = {
            view: calibrate(sample, content, speaks & (views == view))
            for view in dict.fromkeys(views[speaks].tolist())
        }
        lacking = {
            (TAGS,): (training.tagger.counts == 0) & (training.tagger.looked_at < 0.5),
            (*views[:1], NEIGHBOURS): ~batch.has_primary_view,
        }
        strength = training.classes.strength * (len(task.columns) > 1)
        classes, examples = (
            Classes.fit(task, batch) if strength else None,
            training.examples[task.columns].clip(1),
        )
        sureness = np.sqrt(examples / (examples + DOUBTED_EXAMPLES)) * (
            classes.sureness if classes and not batch.annotators else 1
        )
        model = cls(
            batch,
            Shared(rates.pooled, selective, echoes, scores),
            rates,
            alone,
            [
                (rows, calibrate(sample, content, speaks & ~np.isin(views, names), ~rows[sample.rows]))
                for names, rows in lacking.items()
                if rows.any()
            ],
            TwinTags.of(
                training.twins, training.twinned.strength, training.tagger, task.columns, examples > 1
            )
            if len(training.twins.grouped)
            else None,
            classes,
            strength,
            sureness.astype(np.float32),
            opinions,
        )
        return model, sample

    def chances(self, rows: Rows) -> Chances:
        block, heard = self.batch.block(rows), not self.batch.annotators
        values, has_primary = np.nan_to_num(block.scores), self.batch.has_primary_view[rows, None]
        content = self.rates.baseline + weighted_sum(self.rates.truth, values)
        for lacking, calibration in self.fallbacks:
            content = np.where(lacking[rows, None], calibration.logits(values), content)
        keep, false = self.rates.tagger_logits(block, values)
        moves = {"tagger": log_ratio(block.given, keep, false) if heard else block.annotators}
        if self.twins:
            moves["twins"] = self.twins.term(rows, block.given, content, keep, false)
        logits = sum(moves.values(), content)
        presence = sigmoid(logits)

        def move(name: str, to: np.ndarray) -> None:
            nonlocal logits, presence
            moves[name] = moves.get(name, 0) + (moved := logit(to)) - logits
            logits, presence = moved, to

        if self.classes:
            by_class = self.classes.content_logits(values)
            by_class[:, :-1] = np.where(has_primary, by_class[:, :-1], content) + moves.get("twins", 0)
            move(
                "classes", presence + self.class_strength * (self.classes.chances(by_class, rows) - presence)
            )
        else:
            move("tagger", presence + TAGGER_DOUBT * (sigmoid(content) - presence))
            if heard and (self.rates.caution < 1).any():
                missing, wrong = self.rates.caution
                move("tagger", np.where(block.given, 1 - wrong * (1 - presence), missing * presence))
        for opinion in self.opinions:
            move(opinion.view, opinion.moved(presence, content, block, rows))
        changed = (presence > 0.5) != block.given
        move("tagger", np.where(changed, sigmoid(self.sureness * logits), presence))
        return Chances(block, values, content, logits, moves)

    def pairs(
        self, rows: np.ndarray, chances: Chances, at: tuple[np.ndarray, ...], views: tuple[str, ...]
    ) -> Pairs:
        """The pairs `at` some places of a block of these `rows`, with each view's chance and term."""
        slots, values, lacking = (
            at[1],
            chances.values[:, at[0], at[1]],
            np.isnan(chances.block.scores[:, at[0], at[1]]),
        )
        weights = self.rates.truth[slots]
        for images, calibration in self.fallbacks:
            weights = np.where(images[rows[at[0]], None], calibration.weights[slots], weights)
        view_presence = np.full((len(slots), len(views)), np.nan, np.float32)
        terms = np.zeros((len(slots), len(views) + len(STEPS)), np.float32)
        for place, view in enumerate(views):
            if view in self.alone:
                own = self.batch.evidence.views == view
                terms[:, place] = np.einsum("ps,sp->p", weights[:, own], values[own])
                view_presence[:, place] = np.where(
                    lacking[own].all(axis=0), np.nan, sigmoid(self.alone[view].of_pairs(values, slots))
                )
        for name, move in chances.moves.items():
            if name in (named := (*views, *STEPS)):
                terms[:, named.index(name)] += move[at]
        places = rows[at[0]].astype(np.int32), self.batch.columns[slots].astype(np.int32)
        return Pairs(*places, sigmoid(chances.logits[at]).astype(np.float32), view_presence, terms)

    def view_quality(self, sample: Sample, views: tuple[str, ...]) -> np.ndarray:
        """(tags, views)"""
        quality, values = np.full((sample.tags, len(views)), np.nan, np.float32), np.nan_to_num(sample.scores)
        for view, calibration in self.alone.items():
            lacking = np.isnan(sample.scores[self.batch.evidence.views == view]).all(axis=0)
            logits = calibration.baseline[sample.slots] + sample.dot(calibration.weights, values)
            quality[:, views.index(view)] = roc_aucs(sample, np.where(lacking, np.nan, logits))
        return quality

    def tag_effects(self, row: int, slot: int) -> dict[int, float]:
        """How far each other tag of an image moves the log-odds of the view that rests on it."""
        scores = np.nan_to_num(self.batch.block(slice(row, row + 1)).scores[:, 0, slot])
        return {
            column: float(self.alone[part.view].weights[slot, span] @ (scores[span] - without))
            for part, span in self.batch.evidence.spans()
            for column, without in part.explain(row, slot).items()
        }

    def view_logits(self, name: str, view: View) -> np.ndarray:
        """(images, tags of the batch)"""
        evidence, count = self.batch.evidence, len(view.present)
        return self.alone[name].logits(np.nan_to_num(evidence.predict(NewImages(count, {name: view}), name)))

    def predict(self, task: Task, images: NewImages) -> Prediction:
        """(images, tags of the batch). Each image is judged by a calibration of the views that it has."""
        evidence, sample = self.batch.evidence, draw(self.batch, task)
        scores, content = evidence.predict(images), chances_of_sample(self.batch, self.rates, sample)[0]
        lacking, values = np.isnan(scores).all(axis=2), np.nan_to_num(scores)
        presence = np.full(scores.shape[1:], np.nan, np.float32)
        for pattern in np.unique(lacking[:, ~lacking.all(axis=0)].T, axis=0):
            rows = (pattern == lacking.T).all(axis=1)
            presence[rows] = sigmoid(calibrate(sample, content, ~pattern).logits(values[:, rows]))
        for opinion in self.opinions:
            if isinstance(opinion, ScoresOpinion):
                presence += opinion.say * np.nan_to_num(sigmoid(opinion.content(scores)) - presence)
        if self.classes:
            # Independent chances, of which one at most comes true.
            odds = np.exp(logit(presence))
            presence += self.class_strength * (odds / (odds.sum(axis=1, keepdims=True) + NO_CLASS) - presence)
        alone = {
            view: np.where(absent[:, None], np.nan, sigmoid(calibration.logits(values)))
            for view, calibration in self.alone.items()
            if not (absent := lacking[evidence.views == view].all(axis=0)).all()
        }
        return Prediction(presence, alone)
