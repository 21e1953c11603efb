"""Which verdicts count, and which answer stands on a pair.

Each reviewer's latest verdict of each look is kept. Of those, a settled one stands. Otherwise each reviewer
has one vote, that of their last look, and seen verdicts outrank unseen ones. `unsure` is no vote.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tagfix.keys import find, holds, last_of_each, pick, union
from tagfix.store.log import NO_VERDICTS, Answer, Authority
from tagfix.store.pair_table import PairTable
from tagfix.store.tag_edits import TagEdit, edited


@dataclass(frozen=True, eq=False)
class Votes:
    """Both tables hold `VERDICT` rows in today's vocabulary."""

    latest: PairTable
    """Each reviewer's latest verdict of each look."""
    standing: PairTable
    """One verdict for each pair. After a tie it is `disputed`, and its answer is UNSURE."""

    @classmethod
    def replayed(cls, verdicts: np.ndarray, edits: Sequence[TagEdit]) -> "Votes":
        """From logged verdicts. Only those that an edit has brought together are replayed step by step."""
        keys = edited(verdicts["key"], verdicts["position"], edits)
        pair, moved = _groups(keys), keys != verdicts["key"]
        contested = ((np.bincount(pair) > 1) & (np.bincount(pair, moved) > 0))[pair] & (keys >= 0)
        plain = ~contested & (keys >= 0)
        rows = verdicts[plain]
        rows["key"] = keys[plain]
        if contested.any():
            rows = np.concatenate([rows, _step_by_step(verdicts[contested], edits)])
        latest = _latest(rows)
        return cls(PairTable.of(latest), PairTable.of(_standing(latest)))

    def after(self, later: np.ndarray) -> "Votes":
        if not len(later):
            return self
        keys = union(later["key"])
        latest = _latest(np.concatenate([self.latest.on(keys), later]))
        return Votes(self.latest.replaced(keys, latest), self.standing.replaced(keys, _standing(latest)))

    def cast_on(self, keys: np.ndarray) -> np.ndarray:
        """The verdicts that take part in the votes on these pairs."""
        latest = self.latest.on(keys)
        return latest[_are_votes(latest, _groups(latest["key"]))]

    def with_looks(self, verdicts: np.ndarray) -> np.ndarray:
        """A copy in which a verdict that names no look corrects its reviewer's last one."""
        verdicts = verdicts.copy()
        earlier = self.latest.on(verdicts["key"])
        if len(again := earlier[earlier["look"] > 1]):
            again = again[np.argsort(again["look"])]
            last = {(key, name): look for key, name, look in again[["key", "reviewer", "look"]].tolist()}
            for place in np.flatnonzero((verdicts["look"] == 0) & np.isin(verdicts["key"], again["key"])):
                verdicts["look"][place] = last.get(verdicts[["key", "reviewer"]][place].item(), 1)
        verdicts["look"] = np.maximum(verdicts["look"], 1)
        return verdicts


def _latest(rows: np.ndarray) -> np.ndarray:
    """Those that no later row has replaced, sorted by pair and then by position."""
    rows = rows.take(np.lexsort([rows["position"], rows["key"]]))
    pair, authority, answer = _groups(rows["key"]), rows["authority"], rows["answer"]
    kept = answer != Answer.RETRACTED
    if len(rows) and pair[-1] + 1 < len(rows):
        person = _groups(pair, _reviewers(rows))
        kept &= ~_followed(pair, authority == Authority.RESET)
        kept &= rows["seen"] | (authority == Authority.FINAL) | ~_followed(pair, authority == Authority.EDIT)
        kept &= ~_followed(person, answer == Answer.RETRACTED)
        kept &= ~_followed(_groups(person, np.where(authority == Authority.FINAL, -1, rows["look"])))
        kept &= (answer != Answer.OVERRULED) | ~_followed(pair)
    return rows[kept]


def _standing(latest: np.ndarray) -> np.ndarray:
    pair = _groups(latest["key"])
    if not len(latest) or pair[-1] + 1 == len(latest):
        return latest
    answer, votes = latest["answer"], _are_votes(latest, pair)
    yes, no = (np.bincount(pair, votes & (answer == each)) for each in (Answer.YES, Answer.NO))
    wins = votes & (answer == (yes > no)[pair])
    order = np.argsort(wins, kind="stable")
    standing = latest[order[last_of_each(pair[order])]]
    standing["disputed"] = (yes > 0) & (no > 0)
    standing["answer"][standing["disputed"] & (yes == no)] = Answer.UNSURE
    return standing


def _are_votes(latest: np.ndarray, pair: np.ndarray) -> np.ndarray:
    final = latest["authority"] == Authority.FINAL
    votes, person = latest["answer"] <= Answer.YES, _groups(pair, _reviewers(latest))
    votes &= _highest(person, np.where(votes, latest["look"], 0)) | final
    votes &= _highest(pair, np.where(votes, 1 + np.where(final, 2, latest["seen"]), 0))
    return votes & ~_followed(pair, votes & final)


def _step_by_step(verdicts: np.ndarray, edits: Sequence[TagEdit]) -> np.ndarray:
    latest, start = NO_VERDICTS, 0
    positions = np.ascontiguousarray(verdicts["position"])
    for stop, together in groupby(edits, lambda edit: int(positions.searchsorted(edit.position))):
        latest, start = _moved(_latest(np.concatenate([latest, verdicts[start:stop]])), list(together)), stop
    return _latest(np.concatenate([latest, verdicts[start:]]))


def _moved(latest: np.ndarray, edits: Sequence[TagEdit]) -> np.ndarray:
    """Where merged tags have opposite answers, yes stands, and either outweighs unsure."""
    keys = edited(latest["key"], 0, edits)
    if np.array_equal(keys, latest["key"]):
        return latest
    standing = _standing(latest)
    outcome = pick(standing["answer"], find(standing["key"], latest["key"]), 0)
    kept = (keys >= 0) & _highest(_groups(keys), _rank(outcome))
    moved = latest[kept]
    moved["key"] = keys[kept]
    # The verdicts came from different pairs, so none of them replaces another reviewer's.
    moved["authority"][moved["authority"] != Authority.FINAL] = Authority.VOTE
    slot = _groups(moved["key"], _reviewers(moved), moved["look"], moved["authority"])
    return moved[_highest(slot, _rank(moved["answer"]))]


def outcomes(before: Votes, verdicts: np.ndarray) -> np.ndarray:
    """For each pair of these placed verdicts, what would stand after them; RETRACTED where nothing would."""
    result = verdicts[last_of_each(verdicts["key"])]
    standing = before.after(verdicts).standing.on(result["key"])
    result["answer"] = Answer.RETRACTED
    result[holds(standing["key"], result["key"])] = standing
    return result


def _rank(answers: np.ndarray) -> np.ndarray:
    return 2 * (answers == Answer.YES) + (answers == Answer.NO)


def _reviewers(rows: np.ndarray) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in rows["reviewer"].tolist()], np.int64)


def _groups(*columns: np.ndarray) -> np.ndarray:
    """A number from 0 up for each distinct combination of values, in their sorted order."""
    order = np.lexsort(columns[::-1])
    starts = np.logical_or.reduce([np.diff(column[order]) != 0 for column in columns])
    groups = np.zeros(len(order), np.int64)
    groups[order[1:]] = starts.cumsum()
    return groups


def _highest(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Whether each row has its group's highest value. None is negative."""
    highest = np.zeros(len(groups), np.int64)
    np.maximum.at(highest, groups, values)
    return np.equal(values, highest[groups])


def _followed(groups: np.ndarray, by: np.ndarray | bool = True) -> np.ndarray:
    """Whether a later row of its group is one of `by`."""
    places, last = np.arange(len(groups)), np.zeros(len(groups), np.int64)
    np.maximum.at(last, groups, places * by)
    return places < last[groups]
