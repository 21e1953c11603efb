"""Suggestions, Why and the status as HTML, with the pictures inside it. `_element` escapes all text."""

import base64
import io
import math
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from tagfix.errors import TagfixError
from tagfix.images import load_image
from tagfix.wording import counted

if TYPE_CHECKING:
    from tagfix.audit import Status
    from tagfix.explain import Explanation
    from tagfix.review import Suggestion, Suggestions

SHOWN = 24
SIDE = 144
_ROW = "display:flex;flex-wrap:wrap;gap:12px;margin:6px 0"
_CARD = f"width:{SIDE}px;margin:0;overflow-wrap:anywhere;font-size:12px;line-height:1.35"
_FRAME = f"height:{SIDE}px;display:flex;align-items:center;justify-content:center;background:#8882"
_FAINT = "opacity:0.7"
_COLOURS = {"add": "color:#1a9850", "remove": "color:#e0533d"}


class _Html(str):
    """Markup, unlike any other text."""


def _element(name: str, *content: str, style: str = "") -> _Html:
    inner = "".join(part if isinstance(part, _Html) else escape(part) for part in content)
    return _Html(f'<{name} style="{style}">{inner}</{name}>' if inner else "")


def _page(*content: str) -> str:
    """The classes keep Jupyter from reading what stands between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{_element("div", *content)}</div>'


def _card(root: Path, image: str, *lines: str) -> _Html:
    try:
        load_image(root / image, SIDE).save(content := io.BytesIO(), "JPEG", quality=80)
        picture = f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}">'
        shown: str = _Html(picture)
    except TagfixError:
        shown = "No picture"
    parts = [_element("div", shown, style=_FRAME), *(_element("div", line) for line in lines)]
    return _element("figure", *parts, _element("div", image, style=_FAINT), style=_CARD)


def _percent(chance: float) -> str:
    """Never 0% or 100%, which would claim too much."""
    return "" if math.isnan(chance) else f"{min(max(chance, 0.01), 0.99):.0%}"


def _suggestion_cards(suggestions: Iterable["Suggestion"], root: Path) -> _Html:
    def card(each: "Suggestion") -> _Html:
        change = _element(
            "b", f"{'+' if each.action == 'add' else '−'} {each.tag}", style=_COLOURS[each.action]
        )
        state = "" if each.state == "open" else each.state
        return _card(root, each.image, _element("span", change, f" {_percent(each.probability)}"), state)

    return _element("div", *map(card, suggestions), style=_ROW)


def suggestions_html(suggestions: "Suggestions", root: Path) -> str:
    rest = f"; the first {SHOWN} are shown" if len(suggestions) > SHOWN else ""
    heading = _element("b", counted(len(suggestions), "suggestion") + rest)
    return _page(heading, _suggestion_cards(suggestions[:SHOWN], root))


def status_html(status: "Status") -> str:
    cards = _suggestion_cards(status.likeliest, status.likeliest.root or Path())
    lines = (_element("div", line) for line in str(status).splitlines())
    return _page(*lines, cards and _element("b", "The likeliest errors"), cards)


def explanation_html(why: "Explanation") -> str:
    def listed(title: str, values: Mapping[str, str]) -> _Html:
        pairs = ", ".join(f"{name} {value}" for name, value in values.items())
        return _element("div", pairs and _element("b", f"{title}: "), pairs)

    def similar(title: str, images: Iterable[str]) -> _Html:
        cards = _element("div", *(_card(why.root, image) for image in images), style=_ROW)
        return _element("div", cards and _element("b", title), cards)

    chance = f": {_percent(why.presence)} that it is there" if not math.isnan(why.presence) else ""
    verdict = f" The verdict is {why.verdict}." if why.verdict else ""
    facts = _element(
        "div",
        _element("b", why.tag + chance),
        _element("div", f"The tag was {'' if why.given else 'not '}given.{verdict}"),
        listed("Each view's chance", {view: _percent(own) for view, own in why.views.items()}),
        listed("Its log-odds, in parts", {name: f"{term:+.1f}" for name, term in why.terms.items()}),
        listed("Words, in log-odds", {word: f"{effect:+.1f}" for word, effect in why.words.items()}),
        listed("Other tags, in log-odds", {tag: f"{effect:+.1f}" for tag, effect in why.other_tags.items()}),
        *(_element("div", sentence) for sentence in (*why.rules, why.note)),
        style="flex:1",
    )
    return _page(
        _element("div", _card(why.root, why.image, ", ".join(why.tags)), facts, style=_ROW),
        similar(f"Similar images with {why.tag}", why.similar_with),
        similar("Similar images without it", why.similar_without),
    )
