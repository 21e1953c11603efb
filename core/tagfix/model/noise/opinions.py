"""Second opinions, for errors that follow the content.

Where all similar images lack a tag, evidence that is fitted to the given tags agrees with them. A user's
model and a tag's name were not fitted to them. Where one of those sees far more of a tag than the noise
model believes there is, the tag has a blind spot, and the chance P moves towards that opinion.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tagfix.model.batch import Batch, Block
from tagfix.model.evidence.base import NAME, Task
from tagfix.model.evidence.names import NameMatch
from tagfix.model.evidence.user_scores import OwnModel
from tagfix.model.features.regions import Rows
from tagfix.model.noise.rates import Normal, prior_of, separation
from tagfix.model.noise.sampling import Sample
from tagfix.model.noise.solver import Likelihood, solve
from tagfix.model.numerics import logit, ramp, sigmoid
from tagfix.model.sources.tagger import log_ratio
from tagfix.progress import Progress

SCORES_SURPLUS = 1.1, 1.3
"""Between these ratios of what the opinion sees to what the model believes, it gains its full say."""
USEFUL_FOR_TAG, USEFUL_OVERALL = (0.05, 0.2), (0.48, 0.58)
"""Scores that tell the given tags apart less well than this are noise."""
USUAL_EXAMPLES = 5
SCORES_PRIOR = [
    Normal(0, 0.3, 0.3, 0.01),
    Normal(0, 0.3, 0.001, 0.01, at_least_zero=True),
    Normal(1, 1.5, 0.001, 1),
    Normal(-2.8, 1.5, 0.001, 1),
]
"""A shift of the scores' logits, the share by which they are too sure, and the logits of k and f."""
BALANCED = 0.6
"""Such a model's shift rises by 1 with the logit of the rate, and a calibrated model's by 0."""
NAME_SAY = 0.8
SIGHTING = 0.55
BLIND_SPOT_SURPLUS, BLIND_SPOT_IMAGES = 1.5, 10
"""It is reported where the name sees so many times more, and on so many more images."""


@dataclass(frozen=True)
class ScoresOpinion:
    """The user's scores are taken for the chances of the truth, and only the tagger's rates are fitted."""

    view: str
    place: int
    """Among the evidence's scores."""
    rate_logits: np.ndarray
    parameters: np.ndarray
    """(4, tags), as in SCORES_PRIOR."""
    say: np.ndarray
    """(tags,), from 0 to 1."""
    heard: float

    @classmethod
    def fit(cls, task: Task, batch: Batch, sample: Sample, place: int, presence: np.ndarray) -> Self:
        rate_logits, covered = logit(task.rates), ~np.isnan(sample.scores[place])
        sample, presence = sample.only(covered), presence[covered]
        logits = sample.scores[place] + sample.spread(rate_logits)
        ones, given_logits = np.ones_like(logits), logit(task.training.given_rates[task.columns])
        offsets = np.array([logits, sample.inattention, sample.inattention + sample.spread(given_logits)])
        heard = float(not batch.annotators)
        likelihood = Likelihood(
            sample, np.array([ones, -logits]), ones[None], offsets, heard, sample.reviewers
        )
        fitted = _fit_scores(likelihood, rate_logits, task.progress)
        truth, keep, false = likelihood.logits(fitted)
        believed = sigmoid(truth + heard * log_ratio(sample.given, keep, false) + sample.annotators)
        seen, own = (sample.total(sample.weights * each) for each in (believed, presence))
        # One tag's figures are rough, so all the tags together count as much.
        surplus = np.sqrt((seen + USUAL_EXAMPLES) / (own + USUAL_EXAMPLES) * seen.sum() / max(own.sum(), 1))
        useful = separation(sample, sigmoid(logits))
        useful = ramp(useful, *USEFUL_FOR_TAG) * ramp(
            np.average(useful, weights=own.clip(1e-9, 30)), *USEFUL_OVERALL
        )
        say = ramp(surplus, *SCORES_SURPLUS) * useful
        fitted[:, -1] += given_logits
        return cls(
            str(batch.evidence.views[place]),
            place,
            rate_logits,
            fitted.T.astype(np.float32),
            say.astype(np.float32),
            heard,
        )

    def content(self, scores: np.ndarray) -> np.ndarray:
        """(rows, tags): the logits of s, NaN where the model says nothing."""
        return self.parameters[0] + (1 - self.parameters[1]) * (scores[self.place] + self.rate_logits)

    def moved(self, presence: np.ndarray, content: np.ndarray, block: Block, rows: Rows) -> np.ndarray:
        keep, false = (each + block.inattention for each in self.parameters[2:])
        believed = sigmoid(
            self.content(block.scores) + self.heard * log_ratio(block.given, keep, false) + block.annotators
        )
        return presence + self.say * np.nan_to_num(believed - presence)


@dataclass(frozen=True)
class NameOpinion:
    """A name is too often wrong to overrule the tagger. It raises a chance to one half at most, which puts
    the first questions there."""

    view = NAME
    evidence: NameMatch
    blind_spots: np.ndarray
    """(tags,): in a blind spot the share of the images on which the name sees the tag, and else NaN."""

    @classmethod
    def fit(cls, evidence: NameMatch, sample: Sample, presence: np.ndarray) -> Self:
        chances = np.nan_to_num(evidence.chances(sample.rows, sample.slots))
        # Faint sightings add up over a collection, but are no reason to doubt the tagger.
        sightings = np.where(sample.given, presence, np.maximum(presence, chances * (chances > SIGHTING)))
        asked = (sample.reviewers != 0) & (sightings > presence)
        borne_out = (sample.total(asked * sample.targets) + 1) / (sample.total(asked * sightings) + 1)
        own = sample.total(sample.weights * presence)
        seen = own + np.minimum(borne_out, 1) * sample.total(sample.weights * (sightings - presence))
        blind = (
            (seen > BLIND_SPOT_SURPLUS * own) & (seen > own + BLIND_SPOT_IMAGES) & (evidence.meaning > 0.5)
        )
        return cls(evidence, np.where(blind, seen / np.maximum(sample.total(sample.weights), 1), np.nan))

    def moved(self, presence: np.ndarray, content: np.ndarray, block: Block, rows: Rows) -> np.ndarray:
        by_name = np.nan_to_num(self.evidence.chances(rows, slice(None)))
        # Outside a blind spot, the content has to agree.
        believed = np.where(np.isnan(self.blind_spots), np.sqrt(by_name * sigmoid(content)), by_name)
        return (
            presence
            + NAME_SAY * self.evidence.meaning * np.maximum(believed / 2 - presence, 0) * ~block.given
        )


def _fit_scores(likelihood: Likelihood, rate_logits: np.ndarray, progress: Progress) -> np.ndarray:
    """(tags, 4). A tag that could shift the scores by itself would explain its blind spot away.

    So all share one shift. It follows the tag's rate only for a model trained on balanced classes.
    """
    traits = np.column_stack([np.ones(len(rate_logits)), rate_logits - rate_logits.mean()])
    for count in (2, 1):
        prior = prior_of(SCORES_PRIOR, count)._replace(fits_spread=False)
        fitted, pool = solve(likelihood, traits[:, :count], prior, None, progress)
        if pool.trend[0, -1] > BALANCED:
            break
    return fitted


def second_opinions(
    task: Task, batch: Batch, sample: Sample, presence: np.ndarray
) -> list[ScoresOpinion | NameOpinion]:
    """`presence` is what the noise model believes of the sampled pairs."""
    opinions: list[ScoresOpinion | NameOpinion] = []
    for part, span in batch.evidence.spans():
        if isinstance(part, OwnModel):
            opinions.append(ScoresOpinion.fit(task, batch, sample, span.start, presence))
        elif isinstance(part, NameMatch):
            opinions.append(NameOpinion.fit(part, sample, presence))
    return opinions
