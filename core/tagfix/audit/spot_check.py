"""A random look at a batch of suggestions, before they are accepted unseen."""

import math
from collections.abc import Iterable

import numpy as np
import scipy  # Its parts load on first use, so opening a project does not wait for them.

from tagfix.audit.estimate import TAIL, Interval, Tally, error_count
from tagfix.audit.population import audited_images
from tagfix.keys import tags_of
from tagfix.review.suggestions import Suggestions
from tagfix.review.verdicts import Verdict
from tagfix.store.current_pairs import LIKELY
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.wording import counted

FEW_EXAMPLES = 20
NAMED_TAGS = 4
LEAST_SHORTFALL = 0.05
"""A smaller gap between the claimed and the agreed share is not worth a warning, however sure it is."""


class SpotCheck:
    """Made by `Project.spot_check`. It records nothing: pass the answers to `Project.review` as well."""

    def __init__(self, state: State, batch: Suggestions, size: int, seed: int | None) -> None:
        places = np.random.default_rng(seed).choice(len(batch), min(max(size, 0), len(batch)), replace=False)
        self.cards = [batch[int(place)] for place in places]
        """The suggestions to look at."""
        self.expected = batch.expected_mistakes / len(batch) if batch else math.nan
        """The share of the batch that the model expects to be mistakes."""
        self.warnings = _warnings(state, np.bincount(tags_of(batch._pairs.keys)))
        """Reasons to doubt that share, a sentence each."""
        learned = batch._iteration.image_ids if batch._iteration else ()
        if unlearned := len(np.setdiff1d(audited_images(state), learned)):
            self.warnings.append(
                f"This leaves out {counted(unlearned, 'image')} that the model has not learned."
            )
        self._count = len(batch)

    def measure(self, verdicts: Iterable[Verdict]) -> Interval:
        """The share of mistakes in the batch, from the verdicts on the cards."""
        answers = self._answers(verdicts)
        tally = [self._count, *(answers.count(kind) for kind in ("mistake", "right", "unsure"))]
        sizes, wrong, right, unsure = np.array(tally)[:, None]
        mistakes = error_count(Tally(sizes, wrong, right, unsure))
        if math.isnan(mistakes.estimate):
            return Interval(math.nan, 0.0, 1.0)
        return Interval(*(count / self._count for count in (mistakes.estimate, mistakes.low, mistakes.high)))

    def describe(self, verdicts: Iterable[Verdict]) -> str:
        """The measured share beside the expected one, in words."""
        verdicts = list(verdicts)
        share, answers = self.measure(verdicts), self._answers(verdicts)
        expected = f"The model expects {self.expected:.0%} mistakes"
        if math.isnan(share.estimate):
            return f"{expected}. Nobody has checked that."
        measured = (
            f"{answers.count('mistake')} of {counted(len(answers), 'card')} wrong: "
            f"{share.estimate:.0%} mistakes (95% interval: {share.low:.0%} to {share.high:.0%})."
        )
        too_sure = len(answers) < self._count and self.expected < share.low
        return f"{measured} {expected}{', so it is too sure here' if too_sure else ''}."

    def _answers(self, verdicts: Iterable[Verdict]) -> list[str]:
        """A card that was passed over counts as unsure, since the hard ones are likelier to be mistakes."""
        said = {(each.image, each.tag): each.present for each in verdicts if each.source == "seen"}
        kinds = [
            {card.accepted().present: "right", card.rejected().present: "mistake", "unsure": "unsure"}.get(
                said.get((card.image, card.tag), "")
            )
            for card in self.cards
        ]
        while kinds and kinds[-1] is None:
            kinds.pop()
        return [kind or "unsure" for kind in kinds]


def overclaims(verdicts: np.ndarray, tests: int = 1) -> bool:
    """Whether reviewers accepted fewer of these suggestions than chance would explain, in so many tests."""
    count, agreed, claimed = len(verdicts), _agreed(verdicts), float(verdicts["probability"].sum())
    short = claimed - agreed > max(LEAST_SHORTFALL * count, 1)
    return short and bool(scipy.special.bdtr(agreed, count, min(claimed / count, 1)) < TAIL / tests)


def judged_suggestions(state: State) -> np.ndarray:
    """The standing verdicts of people on changes that were suggested."""
    return state.decided[state.decided["seen"] & (state.decided["probability"] >= LIKELY)]


def _agreed(verdicts: np.ndarray) -> int:
    return int(((verdicts["answer"] == Answer.YES) != verdicts["given"]).sum())


def _warnings(state: State, batch_counts: np.ndarray) -> list[str]:
    tags = np.argsort(-batch_counts, kind="stable")[: np.count_nonzero(batch_counts)]
    judged = judged_suggestions(state)
    judged = judged[np.isin(tags_of(judged["key"]), tags)]
    # What was accepted unseen is no example.
    confirmed = state.decided["key"][state.decided["seen"] & (state.decided["answer"] == Answer.YES)]
    examples = np.bincount(tags_of(np.union1d(state.given.keys, confirmed)), minlength=len(state.tags.names))

    def about(chosen: np.ndarray) -> str:
        names = ", ".join(f"“{state.tags.names[tag]}”" for tag in chosen[:NAMED_TAGS])
        more = f" and {counted(len(chosen) - NAMED_TAGS, 'more tag')}" if len(chosen) > NAMED_TAGS else ""
        return f"{names}{more} ({counted(batch_counts[chosen].sum(), 'suggestion')} here)"

    warnings = []
    if len(rare := tags[examples[tags] < FEW_EXAMPLES]):
        warnings.append(f"Learned from fewer than {FEW_EXAMPLES} examples, and so less sure: {about(rare)}.")
    judged_tags = tags_of(judged["key"])
    tested = tags[np.isin(tags, judged_tags)]
    doubted = [tag for tag in tested if overclaims(judged[judged_tags == tag], len(tested))]
    if overclaims(judged) or doubted:
        chosen = judged if overclaims(judged) else judged[np.isin(judged_tags, doubted)]
        warnings.append(
            f"Reviewers accepted {_agreed(chosen):,} of {counted(len(chosen), 'suggestion')}, "
            f"where the model claimed {chosen['probability'].sum():,.0f}"
            + (f". It was too sure of {about(np.array(doubted))}." if doubted else ".")
        )
    return warnings
