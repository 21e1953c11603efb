"""Files with several people's answers: who said what, and which tags count as given."""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

from tagfix.collection import Item
from tagfix.formats.common.format import HALF_CHARACTER
from tagfix.formats.common.spelling import plain_tag

TAGFIX = "tagfix"
"""The name under which an export adds its result. It is no annotator."""
GROUND_TRUTH = "ground truth"
"""The name of the answers that the file marks as checked. It is no annotator either."""
UNNAMED = "unnamed"
MAX_SHARE_OF_SEVERAL = 0.02
"""Up to this share of answers with several tags, the tags are still classes and those answers slips."""

Tags = tuple[str, ...]


@dataclass(frozen=True)
class Answers:
    """Everything that a file says about its images, by name."""

    by_image: Mapping[str, Mapping[str, Tags]]
    """For each image, the tags under each name."""

    @classmethod
    def of(cls, images: Iterable[str], names: Iterable[str], entries: Iterable[Item]) -> "Answers":
        """One of each for every entry. An entry with no name and no tag is an image that nobody answered."""
        plain = cache(plain_tag)
        spellings: dict[str, str] = {}
        by_image: dict[str, dict[str, Tags]] = defaultdict(dict)

        @cache
        def person(name: str) -> str:
            """`Ann`, `ann` and `ann.` are one, under the first spelling."""
            name = HALF_CHARACTER.sub("\ufffd", name) or UNNAMED
            key = unicodedata.normalize("NFKC", name).casefold().rstrip(". ")
            return name if key in (TAGFIX, GROUND_TRUTH) else spellings.setdefault(key, name)

        for image, name, entry in zip(images, names, entries, strict=True):
            if name or entry.tags:
                own, name = by_image[image], person(name)
                own[name] = tuple(dict.fromkeys([*own.get(name, ()), *map(plain, entry.tags)]))
        return cls(dict(by_image))

    @property
    def are_a_teams(self) -> bool:
        """One person's file is an ordinary tag file, which an export changes."""
        names = set().union(*self.by_image.values()) - {UNNAMED}
        is_shared = any(len(own) > 1 for own in self.by_image.values())
        return is_shared or len(names) > 1 or not names.isdisjoint((TAGFIX, GROUND_TRUTH))

    def by_annotator(self) -> dict[str, dict[str, Tags]]:
        annotations: dict[str, dict[str, Tags]] = defaultdict(dict)
        for image, own in self.by_image.items():
            for name in own.keys() - {TAGFIX, GROUND_TRUTH}:
                annotations[name][image] = own[name]
        return dict(sorted(annotations.items()))

    def under(self, name: str) -> dict[str, Tags]:
        return {image: own[name] for image, own in self.by_image.items() if name in own}

    def voted(self, questions: Mapping[str, str]) -> dict[str, Tags]:
        """Each image's tags by a vote on each question. `questions` is as in `Document`."""
        ballots: dict[str, dict[str, list[Tags]]] = {question: {} for question in ("", *questions.values())}
        for image, own in self.by_image.items():
            answers = [tags for name, tags in own.items() if name not in (TAGFIX, GROUND_TRUTH)]
            for question in {questions.get(tag, "") for tag in chain(*answers)}:
                ballots[question][image] = [
                    tuple(tag for tag in tags if questions.get(tag, "") == question) for tags in answers
                ]
        given: dict[str, Tags] = dict.fromkeys(self.by_image, ())
        for _, by_image in sorted(ballots.items()):
            sizes = [len(tags) for answers in by_image.values() for tags in answers if tags]
            are_classes = sum(size > 1 for size in sizes) <= MAX_SHARE_OF_SEVERAL * len(sizes)
            for image, answers in by_image.items():
                if len(set(answers)) == 1:
                    given[image] += answers[0]
                else:
                    given[image] += _commonest(image, answers) if are_classes else _given_by_half(answers)
        return given


def _given_by_half(answers: Sequence[Tags]) -> Tags:
    votes = Counter(chain(*answers))
    return tuple(
        sorted((tag for tag in votes if 2 * votes[tag] >= len(answers)), key=lambda t: (-votes[t], t))
    )


def _commonest(image: str, answers: Sequence[Tags]) -> Tags:
    """A tie goes to a class rather than to none, and then by lot.

    The lot is a hash, so that neither the rows' order nor the alphabet favours a class.
    """
    votes = Counter(tuple(sorted(tags)) for tags in answers)

    def rank(tags: Tags) -> tuple[int, bool, bytes]:
        return (
            votes[tags],
            bool(tags),
            hashlib.sha256(ascii((image.rpartition("/")[2], tags)).encode()).digest(),
        )

    return max(votes, key=rank)
