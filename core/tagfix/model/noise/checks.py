"""Checks before the fit: whether the tagger is selective, and whether a user's scores only echo the tags."""

from dataclasses import replace

import numpy as np

from tagfix.model.assumptions import Assumption
from tagfix.model.batch import Batch
from tagfix.model.evidence.base import Task
from tagfix.model.evidence.user_scores import OwnModel
from tagfix.model.noise.rates import Rates
from tagfix.model.noise.sampling import Sample
from tagfix.model.numerics import sigmoid
from tagfix.model.sources.tagger import SELECTIVE_ALONE, log_ratio

ECHO_ERRORS = 0.6
"""Scores under which no more than this share of the errors remains were trained on these very tags."""


def chances_of_sample(batch: Batch, rates: Rates, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The chances s and P of the sampled pairs."""
    content, keep, false = rates.of_sample(sample)
    tagger = log_ratio(sample.given, keep, false)
    return sigmoid(content), sigmoid(content + (sample.annotators if batch.annotators else tagger))


def _without(sample: Sample, dropped: np.ndarray) -> Sample:
    return replace(sample, scores=sample.scores * ~dropped[:, None]) if dropped.any() else sample


def selective_tagger(task: Task, batch: Batch, sample: Sample) -> Assumption:
    """Decided without the verdicts, which correct the rates either way."""
    tagger, overrides = task.training.tagger, task.training.settings.assume
    suspected = tagger.alone_share > SELECTIVE_ALONE and "selective" not in overrides
    suspected &= not (task.training.classes.strength or batch.annotators)
    return tagger.selective(_unevenness(task, batch, sample) if suspected else 0, overrides).assumption


def _unevenness(task: Task, batch: Batch, sample: Sample) -> float:
    """By what share tags are given more often for a standard deviation of diligence, beyond luck."""
    diligence = np.array([each.diligence for each in batch.evidence.scores], bool)
    s, k, f = sigmoid(Rates.fit(task, batch, sample, False, None, False).of_sample(sample))
    expected, values = sample.weights * (s * k + (1 - s) * f), sample.scores[diligence]
    values = values - sample.spread(sample.total(values * expected) / sample.total(expected).clip(1e-9))
    total = max(float(expected.sum()), 1)
    slopes = (
        values @ (sample.weights * sample.given - expected) / np.sqrt(total * (values**2 @ expected) + 1e-9)
    )
    return float(slopes.max(initial=0)) - 3 / total**0.5


def echoing_scores(task: Task, batch: Batch, sample: Sample, selective: Assumption) -> tuple[str, ...]:
    """An honest score makes the errors clearer. One that has seen them makes them vanish."""
    names = [part.view for part in batch.evidence.of_kind(OwnModel)]
    if not names or not task.training.prepared.views:
        return ()

    def errors(kept: str | None, among: np.ndarray) -> float:
        some = _without(sample, np.isin(batch.evidence.views, [name for name in names if name != kept]))
        rates = Rates.fit(task, batch, some, selective.holds, None, False)
        return float(
            np.abs(chances_of_sample(batch, rates, some)[1] - sample.given) @ (sample.weights * among)
        )

    covered = {name: ~np.isnan(sample.scores[batch.evidence.views == name][0]) for name in names}
    echoes = [
        name for name in names if errors(name, covered[name]) < ECHO_ERRORS * errors(None, covered[name])
    ]
    for name in echoes:
        task.progress.note(
            f"the scores {name!r} only repeat the given tags, so they are not used: give held-out ones"
        )
    return tuple(echoes)


def with_muted(batch: Batch, views: tuple[str, ...]) -> Batch:
    """These scores of the user's then say nothing."""
    parts = [
        part.muted() if isinstance(part, OwnModel) and part.view in views else part
        for part in batch.evidence.parts
    ]
    return replace(batch, evidence=replace(batch.evidence, parts=parts))
