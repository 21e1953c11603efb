"""What is assumed of a tag's parameters before any data. The collection overrules all but the firm."""

from typing import NamedTuple

import numpy as np

from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.noise.likelihood import ParameterPrior
from tagfix.model.mitl.scores.kinds import ScoreId
from tagfix.model.numerics import logit

TYPICAL_LOGIT = -3.0
TYPICAL_CLARITY = 0.8


class Traits(NamedTuple):
    """A number for each of the things that a parameter's prior mean depends on."""

    constant: float = 0.0
    commonness: float = 0.0
    clarity: float = 0.0
    invisibility: float = 0.0
    taught: float = 0.0
    """How far the tag's examples come from verdicts."""


FIRM = Traits(0.01, 0.01, 0.01, 0.01, 0.01)
BIAS = ParameterPrior(
    trend=Traits(constant=-4.5, commonness=0.8, clarity=-2.0),
    trend_deviation=Traits(constant=3, commonness=0.5, clarity=2, invisibility=2, taught=1),
    spread=1.0,
)
FIRST_WEIGHT = ParameterPrior(
    trend=Traits(constant=2.0),
    trend_deviation=FIRM._replace(constant=3, commonness=0.5, clarity=2),
    spread=0.7,
    at_least_zero=True,
)
WEIGHTS = {
    "positive": FIRST_WEIGHT._replace(trend=Traits(constant=0.3)),
    "signed": FIRST_WEIGHT._replace(trend=Traits(), at_least_zero=False),
    "fixed": ParameterPrior(
        trend=Traits(constant=0.15),
        trend_deviation=FIRM._replace(constant=0.03),
        spread=0.05,
        at_least_zero=True,
    ),
}
# For a tag that no view can see, any rates fit the data. These shifts of logit k and f change nothing.
INVISIBLE_KEEP, INVISIBLE_FALSE = 4, -3
KEEP_RATE = ParameterPrior(
    trend=Traits(constant=1.0, invisibility=INVISIBLE_KEEP, taught=-8),
    trend_deviation=FIRM._replace(constant=1.5, commonness=0.05, invisibility=0.3, taught=0.3),
    spread=0.4,
)
SELECTIVE_KEEP_RATE = KEEP_RATE._replace(
    trend=Traits(constant=-2, invisibility=INVISIBLE_KEEP, taught=-4),
    trend_deviation=FIRM._replace(constant=0.3, commonness=0.05, invisibility=0.3, taught=0.3),
)
KEEP_WEIGHT = ParameterPrior(
    trend=Traits(), trend_deviation=FIRM._replace(constant=1), spread=0.2, at_least_zero=True
)
FALSE_RATE = ParameterPrior(
    trend=Traits(constant=-5.5, commonness=1, invisibility=INVISIBLE_FALSE, taught=-4),
    trend_deviation=FIRM._replace(constant=1.5, commonness=0.02, invisibility=0.3),
    spread=0.7,
)


def traits(tagging: Tagging, clarity: np.ndarray) -> np.ndarray:
    """Tags × `Traits`."""
    common = logit(tagging.rates) - TYPICAL_LOGIT
    taught = tagging.taught**2
    return np.array([np.ones(len(clarity)), common, clarity - TYPICAL_CLARITY, (1 - clarity) ** 4, taught]).T


def priors(
    truth: tuple[ScoreId, ...], keep_rate: tuple[ScoreId, ...], selective: bool
) -> list[ParameterPrior]:
    of_truth = [BIAS, *(_weight_prior(score_id, truth) for score_id in truth)]
    return [
        *of_truth,
        SELECTIVE_KEEP_RATE if selective else KEEP_RATE,
        *[KEEP_WEIGHT] * len(keep_rate),
        FALSE_RATE,
    ]


def _weight_prior(score_id: ScoreId, score_ids: tuple[ScoreId, ...]) -> ParameterPrior:
    is_first = score_id.view == score_ids[0].view and score_id.kind.startswith("sharp")
    return FIRST_WEIGHT if is_first else WEIGHTS[score_id.use.weight]
