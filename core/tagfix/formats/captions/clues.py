"""How much each piece of a line, from one comma or sentence end to the next, looks like text.

Scores are rough log odds of text against tag, so those of neighbouring pieces add up.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from tagfix.formats.captions import words as known
from tagfix.formats.captions.kohya import without_wildcards
from tagfix.formats.captions.words import spaced_words, word_count
from tagfix.formats.syntax.tag_lists import COMMAS, SEMICOLONS

MARKS = COMMAS + SEMICOLONS + "|\t"
FULL_STOPS = ".\u3002\u0964\u06d4"
CONTINUING = 0.8
"""What a piece must score to join a caption that no full stop closes. `hand on own hip` stays a tag."""
_PLAIN = 8.0
"""The score of what is beyond doubt, which outweighs the layout of the other files."""
_PROSE = 3.0
"""From here on a piece is text whatever its neighbours are."""
_TITLE = -1.5
"""The score of a name or a title, which is a tag however long."""

_WIDE_STOPS = "\u3002\uff01\uff1f"
_OTHER_STOPS = "!?\u2026\u061f\uff01\uff1f"
_QUOTES = "\"')*\u201d\u00bb\u300d"
_STOP = f"[{FULL_STOPS}{_OTHER_STOPS}]"
_NO_ABBREVIATION = r"(?<!\b\w\.\s)(?i:(?<!\b(?:st|mr|ms|dr|mt|no|vs|jr|sr|ft)\.\s)(?<!\b(?:mrs|vol)\.\s))"
_MARK = re.compile(f"[{re.escape(MARKS)}]")
_FULL_STOP = re.compile(f"[{FULL_STOPS}]")
_SENTENCE_END = re.compile(rf"{_STOP}[{_QUOTES}]?\s|[{_WIDE_STOPS}]")
_BOUNDARY = re.compile(
    rf"{_MARK.pattern}|\s(?:(?<={_STOP}\s)|(?<={_STOP}[{_QUOTES}]\s)){_NO_ABBREVIATION}"
    rf"|(?<=[{_WIDE_STOPS}])(?![{_QUOTES}{_WIDE_STOPS}\s{re.escape(MARKS)}])"
)
_BOORU_TAG = re.compile(
    r"\d\+?(?:girl|boy|other)s?|solo|no humans|multiple (?:girls|boys)|scenery|highres|absurdres|anthro|feral"
)
"""Nearly every post of a booru has one of these."""
_NAMESPACE = re.compile(r"[\w ]{1,20}:\S")


class Piece(NamedTuple):
    start: int
    end: int
    after_mark: bool
    """A comma or the like comes before it, and not just the end of a sentence."""


class Clue(NamedTuple):
    score: float
    words: float
    stop: str
    """Any full stop as ".", another end of a sentence as "!", or nothing."""
    case: str
    """Of the first letter: "upper", "lower", or nothing in a script that has no capitals."""
    opens: bool
    """It starts as a sentence does: with a small word, or with a capital that is not a name's."""
    recurs: bool


def pieces_of(line: str) -> list[Piece]:
    masked = without_wildcards(line)
    pieces, start, after_mark = [], 0, False
    for found in [*_BOUNDARY.finditer(masked), None]:
        end = found.start() if found else len(line)
        if size := len((raw := masked[start:end]).strip()):
            first = end - len(raw.lstrip())
            pieces.append(Piece(first, first + size, after_mark))
            after_mark = False
        if found:
            start, after_mark = found.end(), after_mark or _MARK.fullmatch(found.group()) is not None
    return pieces


def _texts(line: str) -> list[str]:
    """As `pieces_of`, but quick, and with empty ones."""
    return list(map(str.strip, (_BOUNDARY if _SENTENCE_END.search(line) else _MARK).split(line)))


def _unrepeated(line: str, endings: set[int]) -> list[str]:
    """Without the clauses of a sentence that was met before, since a copied sentence is still no tag."""
    if not _FULL_STOP.search(line):
        return _texts(line)
    texts, ending = [], 0
    for text in reversed(_texts(line)):
        if text.endswith(tuple(FULL_STOPS)) and any(map(str.isalnum, text)):
            ending = hash(text)
        elif ending:
            ending = hash((ending, text))
        if not ending or ending not in endings:
            texts.append(text)
        endings.add(ending)
    return texts


class Clues(dict[str, Clue]):
    """The clue of any piece, given the collection's distinct files."""

    def __init__(self, contents: Iterable[str], word_lists: bool) -> None:
        self._word_lists = word_lists
        self._files: Counter[str] = Counter()
        endings: set[int] = set()
        self._amid_others: set[str] = set()
        self._lists: set[tuple[str, ...]] = set()
        self._file_count = 0
        for content in contents:
            lines = [_unrepeated(line, endings) for line in content.splitlines()]
            self._files.update(set().union(*lines))
            self._amid_others.update(*(texts[1:-1] for texts in lines))
            self._lists.update(tuple(texts) for texts in lines if len(texts) > 1)
            self._file_count += 1
        self._plain_tags = {""}

    def files_with(self, text: str) -> int:
        return self._files[text]

    def is_listed(self, text: str) -> bool:
        """Whether it recurs in other company, as a tag does and a repeated caption does not."""
        return self._lists_with[text] > 1

    @cached_property
    def _among_booru_tags(self) -> set[str]:
        """What stands in a list, if many lists are a booru's."""
        marks = {text for text in self._files if _BOORU_TAG.fullmatch(text.replace("_", " "))}
        marked = sum(not marks.isdisjoint(texts) for texts in self._lists)
        return set(self._lists_with) if 3 * marked > len(self._lists) else set()

    @cached_property
    def _lists_with(self) -> Counter[str]:
        return Counter(chain.from_iterable(self._lists))

    def __missing__(self, text: str) -> Clue:
        bare = text.rstrip(FULL_STOPS)
        files = self._files[bare] + self._files[bare + "."]
        # Short captions recur by chance, but only at one end of a line. A trigger is in most files.
        by_chance = word_count(bare) > 3 and bare not in self._amid_others and 4 * files < self._file_count
        recurs = files > 1 and not by_chance
        clue = _clue(text, recurs, self._word_lists)
        if (clue.score > _TITLE or clue.stop) and text in self._among_booru_tags and _is_booru_title(text):
            clue = clue._replace(score=min(clue.score, _TITLE), stop="")
        self[text] = clue
        if clue.score < 0 and not clue.stop:
            self._plain_tags.add(text)
        return clue

    def only_tags(self, line: str) -> bool:
        """Most lines of most collections end here."""
        texts = set(_texts(line)) - self._plain_tags
        return all(self[text].score < 0 and not self[text].stop for text in texts)


def _is_booru_title(text: str) -> bool:
    """A booru writes titles in lower case, with their own full stop. A caption has more grammar in it."""
    if not text.isascii() or text != text.lower():
        return False
    words = [word for word in spaced_words(text) if word not in known.ROMAJI_PARTICLES]
    small = sum(word in known.SMALL and word != "i" for word in words)
    if text.endswith("."):
        return not small and len(words) < len(spaced_words(text))
    participles = len(re.findall(r"(?<!the )\b\w{3,}ing\b", text))
    return small + participles + (not (known.INDEFINITE | known.VERBS).isdisjoint(words)) < 3


def _clue(text: str, recurs: bool, word_lists: bool) -> Clue:
    typed = spaced_words(text)
    words = [word.lower() for word in typed]
    count = word_count(text)
    last = text.rstrip(_QUOTES)[-1:]
    stop = "" if not count or not last else "." if last in FULL_STOPS else "!" if last in _OTHER_STOPS else ""
    letter = text.lstrip("\"'*#- \u201c\u00ab\u00bf\u00a1")[:1]
    case = "upper" if letter.isupper() else "lower" if letter.islower() or letter.isascii() else ""

    inner = words[:-1]
    sure = sum(word in known.INDEFINITE for word in inner) + sum(word in known.VERBS for word in words)
    small = sum(word in known.DEFINITE or word in known.CONJUNCTIONS for word in inner)
    linking = sum(word in known.PREPOSITIONS for word in inner)
    leading = len(words) > 1 and (words[0] in known.INDEFINITE or words[0] in known.CONJUNCTIONS)
    if not text.isascii():
        sure += len(known.UNSPACED_SENTENCE.findall(text))
        linking += 2 * len(known.UNSPACED_PARTICLES.findall(text))
        leading |= known.UNSPACED_OPENER.match(text) is not None
    score = min(0.75 * (count - 4) + 0.4, _PLAIN) + min(1.5 * sure + 0.7 * small + 0.3 * linking, 4)
    score += 1.5 * leading

    main = [word for word, low in zip(typed, words, strict=True) if low not in known.SMALL]
    name = len(main) > 1 and not any(word[:1].islower() for word in main) and case == "upper"
    title = stop != "." and (text.endswith(")") or ":" in text or (stop == "!" and case == "lower"))
    underscores = sum("_" in word for word in words)
    if (underscores and 3 * underscores > len(words)) or (
        (underscores or word_lists) and not sure + small and not (stop and case == "upper")
    ):
        return Clue(-_PROSE, count, stop, case, False, recurs)
    if _NAMESPACE.match(text) and case == "lower" and stop != ".":
        score = min(score, -1)
    elif (title or name) and not leading:
        score = min(score, max(score - _PLAIN, _TITLE))
    elif name:
        score -= 2
    if recurs:
        # What recurs is a tag, except that captioning models repeat themselves word for word.
        score = score - 1 if leading or sure else min(score - 2.5, -0.5)
    first_is_small = bool(words) and words[0] in known.SMALL
    sentence_case = len(words) > 1 and not name and not title
    opens = (case == "upper" and (first_is_small or sentence_case) and (leading or not name)) or (
        leading and not case
    )
    return Clue(score + 0.7 * (opens and count > 4 and not recurs), count, stop, case, opens, recurs)


def line_scores(clues: Sequence[Clue], pieces: Sequence[Piece]) -> list[float]:
    """The score of each piece among its neighbours. A sentence is text as a whole, short clauses and all."""
    scores = [clue.score - CONTINUING for clue in clues]
    first, closed = 0, -1
    for last, clue in enumerate(clues):
        if not clue.stop:
            continue
        following = clues[last + 1] if last + 1 < len(clues) else None
        start = _sentence_start(clues[first : last + 1], following, after_sentence=0 < first == closed + 1)
        if start is not None:
            start += first
            scores[start : last + 1] = [max(each.score, 0.2) for each in clues[start : last + 1]]
            scores[last] += _PROSE if clues[start].case == "lower" else _PLAIN
            if start > first and clues[start].case == "upper" and clues[start - 1].score < _PROSE:
                scores[start - 1] -= _PLAIN
            first, closed = last + 1, last
        elif clue.stop == "." and following and not pieces[last + 1].after_mark:
            # The full stop of "forest, mist. A path winds" ends the tags.
            if closed < 0 and clue.score < _PROSE and not clue.case == following.case == "upper":
                scores[last] -= _PLAIN
            first = last + 1
    if 0 <= closed < len(clues) - 1:
        after = clues[closed + 1]
        if after.opens and not after.recurs and not pieces[closed + 1].after_mark and after.score > -1:
            scores[closed + 1] = max(after.score, 0.2)  # a caption that was cut short
        elif after.score < _PROSE and (after.case == "lower" or pieces[closed + 1].after_mark):
            scores[closed + 1] -= _PLAIN
    return scores


def _sentence_start(clues: Sequence[Clue], following: Clue | None, after_sentence: bool) -> int | None:
    """Where the sentence starts that the last piece ends, or None if that stop is a tag's."""
    end = clues[-1]
    prose = [
        index
        for index, clue in enumerate(clues)
        if clue.score > 0.3
        or (clue.opens and (clue.stop or clue.words > 2) and (clue.stop or not clue.recurs or clue.words > 4))
    ]
    tail = clues[prose[-1] + 1 :] if prose else clues
    ends_in_tags = not following and 2 * sum(clue.recurs for clue in tail) > len(tail)
    if end.stop == "!" and (end.recurs or (end.words < 3 and not end.opens)):
        return None
    if after_sentence and clues[0].case != "lower" and (prose or not ends_in_tags):
        return 0
    if not prose and end.words >= 3 and not end.recurs and end.score > -1.5:
        prose, ends_in_tags = [len(clues) - 1], False
    if not prose or ends_in_tags:
        return None
    start = prose[0]
    if clues[start].score < _PROSE and not clues[start].opens:
        start = next((index for index in prose if clues[index].opens), start)
    start = _with_introduction(clues, start)
    if clues[start].case == "lower":
        best = max(clue.score for clue in clues[start:])
        needed = (
            _PROSE if following and following.case == "upper" else 0.3 if start == len(clues) - 1 else 1.5
        )
        if end.stop == "!" or best < needed:
            return None
    return start


def _with_introduction(clues: Sequence[Clue], start: int) -> int:
    """Go back to the capital of "Outside, a dog runs" or "Tall, thin trees stand", but not to a tag's."""
    if clues[start].case == "upper":
        return start
    reach = 1 if clues[start].score >= _PROSE + 1 else 3
    for index in reversed(range(max(start - reach, 0), start)):
        clue = clues[index]
        if clue.opens or (clue.case == "upper" and not clue.recurs):
            among_names = index and clues[index - 1].case == "upper" and not clues[index - 1].recurs
            return start if among_names else index
        if clue.recurs:
            break
    return start
