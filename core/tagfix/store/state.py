"""The tags as they stand: the files' evidence with the log applied to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tagfix.keys import find, holds, images_of, pick, tags_of, union, without
from tagfix.store.arrangement import decided_captions, pinned_tags
from tagfix.store.catalog import Catalog, TagNames
from tagfix.store.decisions import (
    SAME_PICTURE,
    SET_ASIDE,
    Decision,
    Decisions,
    excluded_images,
    new_tags,
    reviewers_set_aside,
)
from tagfix.store.keyword_tree import KeywordTree, keyword_tree
from tagfix.store.log import NO_VERDICTS, Answer, Authority, Log
from tagfix.store.tag_edits import TagEdit, edited
from tagfix.store.voting import Votes, outcomes

SEEN_ANSWER = np.dtype(
    [("image", "i8"), ("tag", "i8"), ("reviewer", "O"), ("look", "i4"), ("present", "?"), ("final", "?")]
)


@dataclass(frozen=True, eq=False)
class Given:
    """The evidence in today's vocabulary. It outlives verdicts, and so does what is derived from it."""

    catalog: Catalog
    edits: tuple[TagEdit, ...]

    @cached_property
    def keys(self) -> np.ndarray:
        """Sorted, and of listed images only."""
        keys = edited(self.catalog.evidence, self.catalog.evidence_since, self.edits)
        return union(keys[(keys >= 0) & self.catalog.images.listed[images_of(keys)]])

    def with_edits(self, edits: tuple[TagEdit, ...]) -> "Given":
        """Edits that follow the present ones are applied to today's pairs, so that none is replayed."""
        if edits == self.edits:
            return self
        given = Given(self.catalog, edits)
        later = edits[len(self.edits) :]
        # A redone edit may be older than a reading, whose pairs it must leave alone.
        is_new = later and later[0].position > self.catalog.evidence_since.max(initial=0)
        if is_new and edits[: -len(later)] == self.edits:
            keys = edited(self.keys, 0, later)
            vars(given)["keys"] = union(keys[keys >= 0])
        return given

    @cached_property
    def in_files(self) -> np.ndarray:
        """The sorted pairs that the files hold now, under their names there and under today's."""
        return union(self.catalog.in_files, edited(self.catalog.in_files, 0, self.edits))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(tags_of(self.keys))

    @cached_property
    def left_out(self) -> frozenset[int]:
        tags: set[int] = set()
        for edit in self.edits:
            if edit.action == "leave_out":
                tags.add(edit.tag)
            elif edit.images is None and edit.tag in tags:
                tags.remove(edit.tag)
                if edit.action == "rename" and not np.any(tags_of(self.catalog.evidence) == edit.new_tag):
                    tags.add(edit.new_tag)
        return frozenset(tags)


@dataclass(frozen=True, eq=False)
class State:
    """A snapshot, which a background thread can read while the review goes on."""

    given: Given
    log: Log
    tags: TagNames
    votes: Votes
    decisions: Decisions

    @property
    def catalog(self) -> Catalog:
        return self.given.catalog

    @cached_property
    def excluded(self) -> np.ndarray:
        """A mask over the image ids."""
        mask = np.zeros(len(self.catalog.images.paths), bool)
        mask[excluded_images(self)] = True
        return mask

    @property
    def standing(self) -> np.ndarray:
        """The verdict that stands on each pair, sorted by key. A tie is `disputed` and UNSURE."""
        return self.votes.standing.rows

    @property
    def latest(self) -> np.ndarray:
        """Every reviewer's latest verdict of each look, sorted by key, whether it stands or not."""
        return self.votes.latest.rows

    @cached_property
    def seen_answers(self) -> np.ndarray:
        """Each yes and no that a person gave by eye on a listed image, as `SEEN_ANSWER` rows of ids."""
        rows = self.latest[self.latest["seen"] & (self.latest["answer"] <= Answer.YES)]
        rows = rows[self.catalog.images.listed[images_of(rows["key"])]]
        answers = np.zeros(len(rows), SEEN_ANSWER)
        answers["image"], answers["tag"] = images_of(rows["key"]), tags_of(rows["key"])
        answers["reviewer"], answers["look"] = rows["reviewer"], rows["look"]
        answers["present"], answers["final"] = rows["answer"], rows["authority"] == Authority.FINAL
        return answers

    @cached_property
    def standing_keys(self) -> np.ndarray:
        return np.ascontiguousarray(self.standing["key"])

    @cached_property
    def decided(self) -> np.ndarray:
        """The standing yes and no verdicts on listed images."""
        listed = self.catalog.images.listed[images_of(self.standing_keys)]
        return self.standing[listed & (self.standing["answer"] <= Answer.YES)]

    @cached_property
    def disputed(self) -> np.ndarray:
        """The standing verdicts on which reviewers differ, on images that are listed and not excluded."""
        rows = self.standing[self.standing["disputed"]]
        return rows[(self.catalog.images.listed & ~self.excluded)[images_of(rows["key"])]]

    @property
    def added(self) -> np.ndarray:
        return self._changes[0]

    @property
    def removed(self) -> np.ndarray:
        return self._changes[1]

    @cached_property
    def _changes(self) -> tuple[np.ndarray, np.ndarray]:
        return self._changed_by(self.standing)

    def _changed_by(self, standing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that these standing verdicts add to the given ones, and remove."""
        keys, answers = np.ascontiguousarray(standing["key"]), standing["answer"].copy()
        if (tied := standing["disputed"] & (answers == Answer.UNSURE)).any():
            answers[tied] = holds(self.given.in_files, keys[tied])
        listed, given = self.catalog.images.listed[images_of(keys)], holds(self.given.keys, keys)
        return keys[listed & ~given & (answers == Answer.YES)], keys[given & (answers == Answer.NO)]

    def has(self, keys: np.ndarray) -> np.ndarray:
        """Whether each pair is among the `wanted`. Its cost does not grow with the log."""
        added, removed = self._changed_by(self.votes.standing.on(keys))
        return holds(added, keys) | (holds(self.given.keys, keys) & ~holds(removed, keys))

    @cached_property
    def wanted(self) -> np.ndarray:
        """The sorted pairs that an export would leave in the files."""
        return union(without(self.given.keys, self.removed), self.added)

    def counts(self) -> np.ndarray:
        """How many images hold each tag, by id."""
        counts = np.zeros(len(self.tags.names), np.int64)
        counts[: len(self.given.counts)] = self.given.counts
        np.add.at(counts, tags_of(self.added), 1)
        np.add.at(counts, tags_of(self.removed), -1)
        return counts

    @cached_property
    def vocabulary(self) -> list[int]:
        """The tags that were given or added, and their ancestors, by name."""
        tags = {*np.flatnonzero(self.given.counts).tolist(), *tags_of(self.added).tolist(), *new_tags(self)}
        ancestors = self.keywords.ancestors
        tags |= {ancestor for tag in tags & ancestors.keys() for ancestor in ancestors[tag]}
        return sorted(tags, key=self.tags.names.__getitem__)

    def in_vocabulary(self, tag: int) -> bool:
        if tag < len(self.given.counts) and self.given.counts[tag] > 0:
            return True
        # The latest verdicts spare a run of edits with one new tag the whole list.
        just_added, _ = self._changed_by(self.votes.standing.patch)
        return tag in tags_of(just_added) or tag in self.vocabulary

    def names_of(self, key: int) -> tuple[str, str]:
        """A pair's path and tag."""
        return self.catalog.images.paths[key & 0xFFFFFFFF], self.tags.names[key >> 32]

    def is_left_out(self, tag: int) -> bool:
        return tag in self.given.left_out or self.tags.names[tag] in self.catalog.internal_tags

    def answers(self, keys: np.ndarray) -> np.ndarray:
        """The standing answer on each pair, RETRACTED where there is none."""
        return pick(self.standing["answer"], find(self.standing_keys, keys), Answer.RETRACTED)

    @property
    def keywords(self) -> KeywordTree:
        return keyword_tree(self.catalog, self.decisions)

    @property
    def pinned(self) -> tuple[int, ...]:
        return pinned_tags(self)

    @cached_property
    def texts(self) -> list[str]:
        """Each image's text by id, with the edited captions."""
        texts, captions = self.catalog.images.texts, decided_captions(self)
        texts = texts.copy() if captions else texts
        for image, text in captions.items():
            texts[image] = text
        return texts

    def text(self, image: int) -> str:
        return decided_captions(self).get(image, self.catalog.images.texts[image])

    def with_log(self, log: Log) -> "State":
        """After one more batch."""
        later, new_edits = log.decisions[len(self.log.decisions) :], log.edits[len(self.log.edits) :]
        only_adds = len(log.inactive) == len(self.log.inactive)
        if only_adds and not any(decision.kind in (SAME_PICTURE, SET_ASIDE) for decision in later):
            votes = self.votes.after(self._counted(log.verdict_parts[-1]))
            if not new_edits:
                return replace(self, log=log, votes=votes, decisions=self.decisions.extended(later))
            given = self.given.with_edits(self.given.edits + new_edits)
            state = State(given, log, self.tags, votes, Decisions(self.decisions.logged + later, given.edits))
            moves_verdicts = np.isin(
                tags_of(votes.latest.rows["key"]), [edit.tag for edit in new_edits]
            ).any()
            return state._replayed() if moves_verdicts else state
        edits = log.active_edits()
        decisions = self.decisions.changed_to(log.active_decisions(), edits)
        return replace(self, given=self.given.with_edits(edits), log=log, decisions=decisions)._replayed()

    def supposing(self, verdicts: np.ndarray) -> "State":
        """The state if these verdicts were given too."""
        return replace(self, votes=self.votes.after(self._placed(verdicts)))

    def supposing_set_aside(self, reviewers: dict[str, bool]) -> "State":
        """The state if these people's verdicts were set aside (true), or counted again (false)."""
        if all((name in reviewers_set_aside(self)) == aside for name, aside in reviewers.items()):
            return self
        decisions = self.decisions.extended((Decision(SET_ASIDE, value=reviewers),))
        return replace(self, decisions=decisions)._replayed()

    def outcomes(self, verdicts: np.ndarray) -> np.ndarray:
        """What would then stand on each of their pairs, sorted by key; RETRACTED where nothing would."""
        return outcomes(self.votes, self._placed(verdicts))

    def _placed(self, verdicts: np.ndarray) -> np.ndarray:
        verdicts = self.votes.with_looks(self._counted(verdicts))
        verdicts["position"] = self.log.position + 1 + np.arange(len(verdicts))
        return verdicts

    def _counted(self, verdicts: np.ndarray) -> np.ndarray:
        if not (set_aside := reviewers_set_aside(self)):
            return verdicts
        return verdicts[[name not in set_aside for name in verdicts["reviewer"].tolist()]]

    def _replayed(self) -> "State":
        verdicts = self._counted(self.log.active_verdicts())
        return replace(self, votes=Votes.replayed(verdicts, self.given.edits))

    def with_catalog(self, catalog: Catalog) -> "State":
        return replace(self, given=Given(catalog, self.given.edits))


def initial_state(catalog: Catalog, log: Log, tags: TagNames) -> State:
    edits = log.active_edits()
    decisions = Decisions(log.active_decisions(), edits)
    return State(Given(catalog, edits), log, tags, Votes.replayed(NO_VERDICTS, ()), decisions)._replayed()
