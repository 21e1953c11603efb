"""Divides questions among reviewers, so that some go to several of them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import replace_file, writing
from tagfix.keys import NO_KEYS, find, holds, images_of, last_of_each, pick, union
from tagfix.review.questions import Question, questions_csv
from tagfix.review.shares import handed_out, share_decision
from tagfix.review.suggestions import select
from tagfix.review.verdicts import login_name
from tagfix.store.decisions import Decision
from tagfix.store.log import Answer
from tagfix.store.lookup import folded
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.wording import counted

PANEL = 3
"""The reviewers of one common question. Two would show that somebody is wrong, but not who."""
COMMON_QUESTIONS = 60
"""For each reviewer, or half of a smaller share. They tell one slip in four from one in twenty."""
MOST_REVIEWERS = 1000
UNFIT_FILE_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|^(con|prn|aux|nul|com\d|lpt\d)$|^.{61}', re.I)


@dataclass(frozen=True)
class Assignment:
    """One reviewer's share, and how much of it has come back."""

    reviewer: str
    questions: int
    common: int
    """Those that somebody else was given too."""
    answered: int


def assign(
    store: Store, reviewers: Sequence[str], answers: int, folder: Path, order: str, where: str | None
) -> list[Assignment]:
    names = _checked(reviewers, answers)
    paths = [folder / f"{name}.csv" for name in names]
    if taken := [path for path in paths if path.exists()]:
        raise TagfixError(f"{taken[0]}: this file exists, and tagfix overwrites none; name a new folder")
    store.database.require_writer()
    state = store.state
    keys = _best_questions(store, answers, order, where)
    shares = []
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, path, places in zip(names, paths, divide(len(names), answers, len(keys)), strict=True):
        own = _by_image(keys[places])
        looks = _last_looks(state, name, own) + 1
        text = questions_csv(
            Question(*state.names_of(key), look=look) for key, look in zip(own, looks, strict=True)
        )
        # Excel needs the mark to read accents, and a script does better without it.
        replace_file(path, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
        shares.append(share_decision(name, own, looks, login_name()))
    store.append(f"Give shares to {', '.join(names)}", decisions=shares)
    return _described(state, shares)


def assignments(state: State) -> list[Assignment]:
    return _described(state, handed_out(state))


def divide(reviewers: int, answers: int, available: int) -> list[list[int]]:
    """Each reviewer's questions, as places in a ranking. The common ones are spread evenly through a share.

    So the shares are equally hard, and people who stop early can still be compared.
    """
    quotas = (answers + np.arange(reviewers)[::-1]) // reviewers
    expected = min(answers, available) / reviewers
    common_share = min(1 / 2, COMMON_QUESTIONS / max(expected, 1))
    shares: list[list[int]] = [[] for _ in range(reviewers)]
    sizes, together = np.zeros(reviewers, int), np.zeros((reviewers, reviewers), int)
    for place in range(available):
        if not len(free := np.flatnonzero(sizes < quotas)):
            break
        panel = [free[sizes[free].argmin()]]
        if together[panel[0], panel[0]] < common_share * (sizes[panel[0]] + 1):
            while len(panel) < PANEL and len(free := np.setdiff1d(free, panel)):
                panel.append(free[np.lexsort([together[panel].sum(axis=0)[free], together[free, free]])[0]])
            together[np.ix_(panel, panel)] += 1
        sizes[panel] += 1
        for person in panel:
            shares[person].append(place)
    return shares


def _checked(reviewers: Sequence[str], answers: int) -> list[str]:
    names = [name.strip() for name in reviewers if name.strip()]
    if not 0 < len(names) <= MOST_REVIEWERS:
        raise TagfixError(f"name 1 to {MOST_REVIEWERS:,} reviewers, such as ann,bob")
    spellings = Counter(map(folded, names))
    for name in names:
        if UNFIT_FILE_NAME.search(name):
            raise TagfixError(f"{name!r} cannot be a reviewer's name, since it must also name a file")
        if spellings[folded(name)] > 1:
            raise TagfixError(f"the reviewer {name!r} is named twice")
    if answers < len(names):
        raise TagfixError(f"{counted(answers, 'question')} cannot be divided among {len(names)} reviewers")
    return names


def _best_questions(store: Store, count: int, order: str, where: str | None) -> np.ndarray:
    """Those that are in an earlier share come last."""
    state, iteration = store.state, store.iterations.get()
    if iteration is None:
        raise TagfixError(f"{store.source.path}: nothing has been learned yet; start with `tagfix run`")
    earlier = union(NO_KEYS, *(share.keys for share in handed_out(state)))
    keys = select(
        store, state, iteration, {"order": order, "where": where, "limit": count + len(earlier)}
    ).keys
    if not len(keys):
        raise TagfixError(f"{store.source.path}: there is no open question to divide")
    return keys[np.argsort(holds(earlier, keys), kind="stable")[:count]]


def _by_image(keys: np.ndarray) -> np.ndarray:
    """The questions on one image follow its first, which spares a second look at the picture."""
    _, firsts, image = np.unique(images_of(keys), return_index=True, return_inverse=True)
    return keys[np.argsort(firsts[image], kind="stable")]


def _last_looks(state: State, name: str, keys: np.ndarray) -> np.ndarray:
    """0 where the reviewer has not answered. It counts even while their verdicts are set aside."""
    rows = state.supposing_set_aside({name: False}).latest
    rows = rows[(rows["reviewer"] == name) & rows["seen"] & (rows["answer"] <= Answer.UNSURE)]
    rows = rows[np.argsort(rows["look"])]
    rows = rows[last_of_each(rows["key"])]
    return pick(rows["look"], find(np.ascontiguousarray(rows["key"]), keys), 0)


def _described(state: State, shares: Sequence[Decision]) -> list[Assignment]:
    keys, counts = np.unique(np.concatenate([NO_KEYS, *(share.keys for share in shares)]), return_counts=True)
    described = []
    for share in shares:
        name, asked = share.value["name"], share.tags >= 0
        answered = _last_looks(state, name, share.keys) >= share.value["looks"]
        common = holds(keys[counts > 1], share.keys[asked])
        described.append(Assignment(name, int(asked.sum()), int(common.sum()), int(answered.sum())))
    return described
