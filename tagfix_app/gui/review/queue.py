"""A list of image and tag pairs that keeps its order while verdicts come and go."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import tagfix
from tagfix_app.gui.shell.session import Session

UNDECIDED = ("open", "flagged")
LONGEST_SEARCH = 2000
LIKELY = 0.5


def unsuggested(image: str, tag: str, held: bool = True) -> tagfix.Suggestion:
    """A pair that can be reviewed though nothing may be suggested for it."""
    return tagfix.Suggestion(image, tag, "remove" if held else "add", math.nan, {})


def count_likely(ranked: Sequence[tagfix.Suggestion]) -> int:
    return bisect_left(ranked, True, key=lambda pair: pair.probability < LIKELY)


def answer_given(pair: tagfix.Suggestion) -> str:
    """yes or no, or empty while the pair has neither."""
    if pair.state not in ("accepted", "rejected"):
        return ""
    return "yes" if (pair.action == "add") == (pair.state == "accepted") else "no"


def verdict_on(pair: tagfix.Suggestion, answer: str) -> tagfix.Verdict:
    """`answer` is accept, reject, or any of `Verdict.present`."""
    if answer == "accept":
        return pair.accepted()
    return pair.rejected() if answer == "reject" else tagfix.Verdict(pair.image, pair.tag, answer)


def verdicts_on(pair: tagfix.Suggestion, answer: str) -> list[tagfix.Verdict]:
    """Among classes, a yes to one half of a replacement is a no to the other, and accepting takes both."""
    own = verdict_on(pair, answer)
    if pair.partner and (own.present == "yes" or answer == "accept"):
        return [own, tagfix.Verdict(pair.image, pair.partner, "no" if own.present == "yes" else "yes")]
    return [own, replace(own, tag=pair.partner)] if pair.partner and answer == "retract" else [own]


def _with_chances(pair: tagfix.Suggestion, of: tagfix.Suggestion) -> tagfix.Suggestion:
    return replace(pair, probability=of.probability, views=of.views, views_disagree=of.views_disagree)


class Queue:
    """Pairs are made when they are looked at, so a million cost nothing."""

    def __init__(self, session: Session, count: int, make: Callable[[int], tagfix.Suggestion], known: bool):
        """`known` says that the pairs come with their present state."""
        self.seen: set[int] = set()
        """The places that have been on screen."""
        self.folded = False
        """Whether a pair stands for the image's copies too."""
        self.divider: int | None = None
        """Where the less likely pairs begin, in a list that goes on with those."""
        self._session = session
        self._count = count
        self._make = make
        self._made_at = session.version if known else -1
        self._looked_at: dict[int, tuple[int, tagfix.Suggestion]] = {}

    @classmethod
    def of(cls, session: Session, pairs: Sequence[tagfix.Suggestion] = (), known: bool = True) -> Queue:
        return cls(session, len(pairs), pairs.__getitem__, known)

    @classmethod
    def tagged(cls, session: Session, tag: str) -> Queue:
        """The most doubtful first."""
        images = session.images(tag)
        doubted = session.suggestions(
            tag=tag, action="remove", state="open", min_probability=0, disagreement=False
        )

        @cache
        def others() -> list[str]:
            listed = set(doubted.images())
            return [path for path in images.paths() if path not in listed]

        def make(place: int) -> tagfix.Suggestion:
            return (
                doubted[place] if place < len(doubted) else unsuggested(others()[place - len(doubted)], tag)
            )

        return cls(session, len(images), make, known=False)

    @classmethod
    def tagged_by_likeness(cls, session: Session, tag: str) -> Queue:
        paths = session.project.images(tag=tag, order="similar", **session.filters.for_images()).paths()
        return cls(session, len(paths), lambda place: unsuggested(paths[place], tag), known=False)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: int) -> tagfix.Suggestion:
        version, pair = self._last_known(place)
        if self._session.changed_since(version, pair):
            pair = self._session.as_it_stands(pair)
        self._looked_at[place] = self._session.version, pair
        return pair

    def _settled(self, also: int = 0) -> list[tagfix.Suggestion] | None:
        """The pairs up to the last that was on screen, or is at that place; none if that is far down."""
        count = min(max(also, *self.seen, 0) + 1, self._count)
        return [self._last_known(place)[1] for place in range(count)] if count <= LONGEST_SEARCH else None

    def go_on_with(self, ranked: tagfix.Suggestions, also: int = 0) -> None:
        """The pairs that were on screen, or stand before that place, stay and take their new chances.

        The others follow as ranked.
        """
        if (head := self._settled(also)) is not None:
            rest, new = ranked.without(head), {(pair.image, pair.tag): pair for pair in ranked.among(head)}
            head = [_with_chances(pair, new.get((pair.image, pair.tag), pair)) for pair in head]
            self._looked_at = {place: (self._looked_at[place][0], pair) for place, pair in enumerate(head)}
            self._make = lambda place: head[place] if place < len(head) else rest[place - len(head)]
            self._count, self._made_at = len(head) + len(rest), -1
            if self.divider is not None and self.divider >= len(head):
                self.divider = len(head) + count_likely(rest)

    def path_at(self, place: int) -> str:
        return self._last_known(place)[1].image

    def copies_at(self, place: int) -> int:
        """How many other images the verdict on this pair covers."""
        return len(self._session.project.copies_of(self.path_at(place))) if self.folded else 0

    def place_of(self, image: str, tag: str) -> int | None:
        """Looks among the pairs that were on screen, and the first of the rest."""
        for place in (*self.seen, *range(min(self._count, LONGEST_SEARCH))):
            pair = self._make(place)
            if (pair.image, pair.tag) == (image, tag):
                return place
        return None

    def next_open(self, after: int) -> int | None:
        """The next place without a verdict, if one is near."""
        places = range(after + 1, min(self._count, after + LONGEST_SEARCH))
        return next((place for place in places if self[place].state in UNDECIDED), None)

    def verdicts(
        self, places: Sequence[int], answer: str, only_open: bool = False
    ) -> Iterator[tagfix.Verdict]:
        """A mixed selection spares the pairs that have a verdict. A pair never shown counts as bulk."""
        undecided = [place for place in places if self[place].state in UNDECIDED]
        chosen: Iterable[int] = undecided if undecided or only_open else places
        if answer == "retract":
            chosen = [place for place in places if self[place].state != "open"]
        verdicts = (
            replace(verdict, source="seen" if place in self.seen or len(places) == 1 else "bulk")
            for place in chosen
            for verdict in verdicts_on(self[place], answer)
        )
        yield from self._session.project.with_copies(verdicts) if self.folded else verdicts

    def _last_known(self, place: int) -> tuple[int, tagfix.Suggestion]:
        if place not in self._looked_at:
            self._looked_at[place] = self._made_at, self._make(place)
        return self._looked_at[place]
