"""Numbers and states in the reviewer's words."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import tagfix
from tagfix import encoders
from tagfix.wording import counted
from tagfix_app.gui.shell.commands import key_of
from tagfix_app.gui.shell.session import Session

if TYPE_CHECKING:
    from tagfix.editing import Tag


OUTCOMES = {
    ("add", "accepted"): "✓ Added",
    ("add", "rejected"): "✕ Not added",
    ("remove", "accepted"): "✓ Removed",
    ("remove", "rejected"): "✓ Kept",
}
OTHER_STATES = {"open": "", "unsure": "? Unsure", "flagged": "! Flagged"}
FEW_EXAMPLES = 5
MOST_NAMED = 20
ABOUT_AUC = "The AUC says how well a view predicts the tag: 0.5 is chance, and 1 is perfect."


def percent(share: float) -> str:
    """Never 100%, since no suggestion is certain."""
    return "" if math.isnan(share) else f"{min(share, 0.99):.0%}"


def duration(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    if seconds < 5400:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {counted(round(seconds / 3600), 'hour')}"


def use_siglip(settings: tagfix.Settings) -> str:
    download = encoders.download_in_words(replace(settings, image_views=("siglip2",), views={}))
    return "Use SigLIP 2, which reads names" + (download and f" ({download})")


def outcome(pair: tagfix.Suggestion) -> str:
    return OUTCOMES.get((pair.action, pair.state)) or OTHER_STATES[pair.state]


def signed_chance(pair: tagfix.Suggestion) -> str:
    return percent(pair.probability) and f"{'+' if pair.action == 'add' else '−'} {percent(pair.probability)}"


def old_and_new(pair: tagfix.Suggestion) -> tuple[str, str]:
    return (pair.partner, pair.tag) if pair.action == "add" else (pair.tag, pair.partner)


def replacement(pair: tagfix.Suggestion) -> str:
    """Empty unless the pair is half of one."""
    return pair.partner and "Replace {} with {}".format(*old_and_new(pair))


def headline(pair: tagfix.Suggestion) -> str:
    change = replacement(pair) or f"{pair.action.capitalize()} {pair.tag}"
    question = f"{change}? {percent(pair.probability)}".strip()
    return f"{outcome(pair)}: {pair.tag}" if outcome(pair) else question


def early(session: Session) -> str:
    """How much the suggestions rest on; empty once that is the whole collection."""
    count = session.sampled
    return (
        f"Early suggestions, from {count:,} of the {len(session.project.images()):,} images" if count else ""
    )


def not_learned(session: Session) -> str:
    if session.waiting_iteration:
        return f"The first suggestions are ready: {key_of('show_results')} shows them."
    return f"There are no suggestions before the first iteration. {key_of('learn')} starts it."


def why_no_suggestions(session: Session, tag: Tag | None, kind: str) -> str:
    if not session.iteration:
        return not_learned(session)
    if tag and tag.status == "left out":
        return f"This tag is left out of the learning. {key_of('leave_out')} takes it back in."
    if tag and tag.status == "too few examples":
        return "This tag has too few examples to learn from. Add it to a few more images."
    if tag and tag.status != "learned":
        return f"This tag is not learned yet. {key_of('learn')} learns it."
    if not session.filters.are_usual:
        return "Nothing is within the filters."
    return f"Nothing is probably {kind} here."


def pair_in_full(pair: tagfix.Suggestion) -> str:
    """For a tooltip or a screen reader."""
    lines = [f"{replacement(pair) or pair.tag} on {pair.image}"]
    if chance := percent(pair.probability):
        lines.append(f"{chance} likely to be {'missing' if pair.action == 'add' else 'wrong'}")
    if pair.views:
        views = ", ".join(f"{view} {percent(chance)}" for view, chance in pair.views.items())
        lines.append(f"The chance that it is there, by view: {views}")
        if pair.views_disagree:
            lines.append("≠ The views disagree")
    if pair.state == "flagged":
        lines.append("Another program changed this tag against its verdict")
    return "\n".join([*lines, outcome(pair)]).strip()


def tag_in_full(tag: Tag) -> str:
    parts = [f"On {counted(tag.count, 'image')}"]
    if tag.status != "learned":
        return f"{parts[0]} · {tag.status}"
    if tag.blind_spot:
        return tag.blind_spot
    if not tag.count:
        return f"{parts[0]} · found by its name alone, so the chances are rough until you review some"
    if tag.count < FEW_EXAMPLES:
        return f"{parts[0]} · with so few examples, the chances are rough until you review some"
    if tag.view_quality:
        parts.append("AUC: " + ", ".join(f"{view} {auc:.2f}" for view, auc in tag.view_quality.items()))
    return " · ".join(parts)


def some_tags(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def sentence(message: str) -> str:
    """A message of the library with a capital, unless it starts with a file's name."""
    return message[0].upper() + message[1:] if message.partition(" ")[0].isalpha() else message


def without_flags(advice: str) -> str:
    """In the window, the encoders have check boxes."""
    return re.sub(r"(--image-view \w+[ ;]*)+", "", advice)


def with_place_of_flags(message: str, place: str) -> str:
    """The library's remedies name the command line's flags."""
    return f"{message}\nWhat starts with -- is set {place}." if " --" in message else message
