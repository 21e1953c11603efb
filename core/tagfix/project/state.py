"""The tags as they stand: the files' evidence with the log applied to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from tagfix.project.arrangement import decided_captions, decided_orders, led_by, pinned_tags
from tagfix.project.catalog import Catalog, TagNames
from tagfix.project.decisions import Decisions, excluded_images, new_tags
from tagfix.project.edits import TagEdit, edited, edited_tags
from tagfix.project.keys import find, holds, images_of, last_of_each, pick, tags_of, union, without
from tagfix.project.log import NO_VERDICTS, Answer, Log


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

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(tags_of(self.keys))

    @cached_property
    def by_image(self) -> tuple[np.ndarray, np.ndarray]:
        """The tags image after image, in the files' order, and where each image starts."""
        evidence, in_files = self.catalog.evidence, self.catalog.in_files
        keys = edited(evidence, self.catalog.evidence_since, self.edits)
        if not np.array_equal(evidence, in_files):
            order = np.argsort(in_files)
            as_read, today = (pick(order, find(in_files[order], k), len(order)) for k in (evidence, keys))
            keys = keys[np.argsort(np.minimum(as_read, today), kind="stable")]
        keys = keys[keys >= 0]
        keys = keys[np.argsort(images_of(keys), kind="stable")]
        return tags_of(keys), np.searchsorted(images_of(keys), np.arange(len(self.catalog.images.paths) + 1))

    @cached_property
    def ancestors(self) -> dict[int, list[int]]:
        """Every ancestor of each tag in the files' keyword hierarchy."""
        links, since = self.catalog.hierarchy, self.catalog.hierarchy_since
        ends = (edited_tags(end(links), since, self.edits).tolist() for end in (tags_of, images_of))
        ancestors: dict[int, list[int]] = {}
        for child, ancestor in dict.fromkeys(zip(*ends, strict=True)):
            if child != ancestor and min(child, ancestor) >= 0:
                ancestors.setdefault(child, []).append(ancestor)
        return ancestors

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
    standing: np.ndarray
    """The verdict that stands on each pair, sorted by key. Retracted ones are gone."""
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

    @cached_property
    def standing_keys(self) -> np.ndarray:
        return np.ascontiguousarray(self.standing["key"])

    @cached_property
    def decided(self) -> np.ndarray:
        """The standing yes and no verdicts on listed images."""
        listed = self.catalog.images.listed[images_of(self.standing_keys)]
        return self.standing[listed & (self.standing["answer"] <= Answer.YES)]

    @cached_property
    def added(self) -> np.ndarray:
        return without(self.decided["key"][self.decided["answer"] == Answer.YES], self.given.keys)

    @cached_property
    def removed(self) -> np.ndarray:
        refused = self.decided["key"][self.decided["answer"] == Answer.NO]
        return refused[holds(self.given.keys, refused)]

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
        tags |= {ancestor for tag in tags for ancestor in self.given.ancestors.get(tag, ())}
        return sorted(tags, key=self.tags.names.__getitem__)

    def in_vocabulary(self, tag: int) -> bool:
        return (tag < len(self.given.counts) and self.given.counts[tag] > 0) or tag in self.vocabulary

    def is_left_out(self, tag: int) -> bool:
        return tag in self.given.left_out or self.tags.names[tag] in self.catalog.internal_tags

    def answers(self, keys: np.ndarray) -> np.ndarray:
        """The standing answer on each pair, RETRACTED where there is none."""
        return pick(self.standing["answer"], find(self.standing_keys, keys), Answer.RETRACTED)

    def tags_on(self, image: int) -> list[int]:
        """In the decided order, with the pinned tags first."""
        tags, starts = self.given.by_image
        added, removed = (k[images_of(k) == image] for k in (self.added, self.removed))
        given, gone = (
            dict.fromkeys(tags[starts[image] : starts[image + 1]].tolist()),
            tags_of(removed).tolist(),
        )
        held = [tag for tag in given if tag not in gone] + tags_of(self.oldest_first(added)).tolist()
        return led_by([*self.pinned, *decided_orders(self).get(image, ())], held)

    def oldest_first(self, keys: np.ndarray) -> np.ndarray:
        """The pairs in the order of their verdicts."""
        positions = pick(self.standing["position"], find(self.standing_keys, keys), 0)
        return keys[np.argsort(positions, kind="stable")]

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

    def with_log(self, log: Log) -> "State":
        same_edits = log.inactive == self.log.inactive and len(log.edits) == len(self.log.edits)
        edits, decisions = self.given.edits if same_edits else log.active_edits(), self.decisions
        if not same_edits or len(log.decisions) != len(self.log.decisions):
            decisions = decisions.changed_to(log.active_decisions(), edits)
        if same_edits:
            standing = _extended(self.standing, log.verdicts[len(self.log.verdicts) :])
            return replace(self, log=log, standing=standing, decisions=decisions)
        given = self.given if edits == self.given.edits else Given(self.catalog, edits)
        return State(given, log, self.tags, _replayed(log.active_verdicts(), edits), decisions)

    def supposing(self, verdicts: np.ndarray) -> "State":
        """The state if these verdicts were given too."""
        verdicts = verdicts.copy()
        verdicts["position"] = self.log.position + 1 + np.arange(len(verdicts))
        return replace(self, standing=_extended(self.standing, verdicts))

    def with_catalog(self, catalog: Catalog) -> "State":
        return replace(self, given=Given(catalog, self.given.edits))


def initial_state(catalog: Catalog, log: Log, tags: TagNames) -> State:
    edits = log.active_edits()
    decisions = Decisions(log.active_decisions(), edits)
    return State(Given(catalog, edits), log, tags, _replayed(log.active_verdicts(), edits), decisions)


def _extended(standing: np.ndarray, later: np.ndarray) -> np.ndarray:
    if not len(later):
        return standing
    both = np.concatenate([standing, later])
    last = last_of_each(both["key"])
    return both[last[both["answer"][last] != Answer.RETRACTED]]


def _replayed(verdicts: np.ndarray, edits: Sequence[TagEdit]) -> np.ndarray:
    """The verdicts that stand. Only those that an edit has brought together are replayed step by step."""
    keys = edited(verdicts["key"], verdicts["position"], edits)
    moved = keys != verdicts["key"]
    last = last_of_each(keys)
    pair = np.searchsorted(keys[last], keys)
    contested = ((np.bincount(pair) > 1) & (np.bincount(pair, moved) > 0) & (keys[last] >= 0))[pair]
    last = last[(keys[last] >= 0) & ~contested[last] & (verdicts["answer"][last] != Answer.RETRACTED)]
    standing = verdicts[last]
    standing["key"] = keys[last]
    return _extended(standing, _step_by_step(verdicts[contested], edits)) if contested.any() else standing


def _step_by_step(verdicts: np.ndarray, edits: Sequence[TagEdit]) -> np.ndarray:
    standing, start = NO_VERDICTS, 0
    positions = np.ascontiguousarray(verdicts["position"])
    for stop, together in groupby(edits, lambda edit: int(positions.searchsorted(edit.position))):
        standing, start = _moved(_extended(standing, verdicts[start:stop]), list(together)), stop
    return _extended(standing, verdicts[start:])


def _moved(standing: np.ndarray, edits: Sequence[TagEdit]) -> np.ndarray:
    keys = edited(standing["key"], 0, edits)
    if np.array_equal(keys, standing["key"]):
        return standing
    moved = standing.copy()
    moved["key"] = keys
    moved = moved[keys >= 0]
    # Where merged tags have opposite verdicts, yes stands, and either answer outweighs unsure.
    moved = moved[np.lexsort([moved["answer"] == Answer.NO, moved["answer"] == Answer.YES])]
    return moved[last_of_each(moved["key"])]
