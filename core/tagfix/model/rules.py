"""Makes the chances keep the rules between tags, and offers only one spelling of a tag.

Chances that already agree with a rule stay as they are. Otherwise:

- where the given tags mostly keep an implication, a doubted parent lowers its child, halfway in logits;
- a tag is at least as likely as each tag that implies it;
- two tags that exclude each other share a chance of 1, by the difference of their logits;
- a tag is no likelier than an ancestor that a verdict or an exclusion has lowered.

Every array has a value for each of the sorted `keys`.
"""

import numpy as np

from tagfix.keys import find, holds, images_of, pair_keys, tags_of
from tagfix.model.contract import KEPT_ERROR, Rules
from tagfix.model.numerics import logit, sigmoid

TIE = 1e-3
"""Of two given tags that are equally sure, neither is suggested for removal: a person has to choose."""


def within_rules(
    rules: Rules,
    keys: np.ndarray,
    presence: np.ndarray,
    given: np.ndarray,
    decided: np.ndarray,
    modelled: np.ndarray,
) -> np.ndarray:
    """The keys include all that they imply. A `decided` pair's chance is 0 or 1, and stays."""
    presence = _one_spelling(rules, keys, presence, given | decided)
    presence = _doubted_by_parents(rules, keys, presence, given, modelled & ~decided)
    return _implied_and_excluded(rules, keys, presence, decided)


def one_class_each(
    keys: np.ndarray, presence: np.ndarray, given: np.ndarray, decided: np.ndarray
) -> np.ndarray:
    """The classes of an image that have no verdict share what the verdicts leave."""
    images = np.unique(images_of(keys), return_inverse=True)[1]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(images, values)[images]

    open_total, confirmed = total(presence * ~decided), total(presence * decided) > 0
    # With its class rejected, the image is most likely of another.
    rejected = total(given & decided) > 0
    shares = presence / np.where(rejected, open_total + KEPT_ERROR, open_total.clip(1))
    return np.where(decided, presence, shares * ~confirmed)


def _one_spelling(rules: Rules, keys: np.ndarray, presence: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """An addition gives way to another spelling that the image has, or that is likelier."""
    result, claim = presence.copy(), np.where(fixed & (presence > 0), 2, presence)
    ones, others = rules.spellings.follow(keys)
    others = find(keys, others)
    ones, others = ones[others >= 0], others[others >= 0]
    losers = np.where(claim[ones] < claim[others], ones, others)
    result[losers[~fixed[losers]]] = 0
    return result


def _doubted_by_parents(
    rules: Rules, keys: np.ndarray, presence: np.ndarray, given: np.ndarray, modelled: np.ndarray
) -> np.ndarray:
    """Otherwise a wrong tag would bring its parent along. A parent that taggers seldom added has no say."""
    lower, upper = rules.ancestors.follow(keys)
    upper = find(keys, upper)
    links = np.unique(pair_keys(tags_of(keys[lower]), tags_of(keys[upper])), return_inverse=True)[1]
    kept = 2 * np.bincount(links, given[lower] & given[upper]) > np.bincount(links, given[lower])
    heard = kept[links] & modelled[lower] & modelled[upper] & (presence[upper] < presence[lower])
    logits, result = logit(presence.clip(KEPT_ERROR, 1 - KEPT_ERROR)), presence.copy()
    np.minimum.at(result, lower[heard], sigmoid((logits[lower[heard]] + logits[upper[heard]]) / 2))
    return result


def _implied_and_excluded(
    rules: Rules, keys: np.ndarray, presence: np.ndarray, decided: np.ndarray
) -> np.ndarray:
    lower, upper = rules.ancestors.follow(keys)
    upper = find(keys, upper)

    def under(chances: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
        lowest = ceilings.copy()
        np.minimum.at(lowest, lower, ceilings[upper])
        return np.where(decided, presence, np.minimum(chances, lowest))

    own = under(presence, np.where(decided, presence, 1))
    raised = own.copy()
    np.maximum.at(raised, upper, own[lower])
    raised[decided] = presence[decided]

    one, other = rules.opposites.follow(keys)
    other = find(keys, other)
    one, other = one[other >= 0], other[other >= 0]
    clash = raised[one] + raised[other] > 1
    one, other = one[clash], other[clash]
    share = sigmoid((logit(raised[one]) - logit(raised[other])) / 2)
    ceilings = np.ones(len(keys))
    np.minimum.at(ceilings, one, np.where(decided[other], 0, share + TIE * (np.abs(share - 0.5) < TIE)))
    # An ancestor that a keyword's path holds is not suggested beside its child.
    unwritten = holds(rules.unwritten.reach(keys[own > 0.5]), keys)
    return under(np.where(unwritten, own, raised), ceilings)
