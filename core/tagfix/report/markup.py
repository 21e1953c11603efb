"""The report's building blocks. Users' text enters only through `escape`."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape

from tagfix.wording import roughly


class Markup(str):
    """HTML that is safe as it is."""


def safe(text: str) -> str:
    return text if isinstance(text, Markup) else escape(text)


def paragraphs(*texts: str) -> str:
    return "".join(f"<p>{safe(text)}</p>" for text in texts if text)


def section(title: str, *parts: str) -> str:
    return f"<section><h2>{safe(title)}</h2>{''.join(parts)}</section>"


def headlines(*figures: tuple[str, str]) -> str:
    items = "".join(f"<li><strong>{safe(figure)}</strong>{safe(name)}</li>" for figure, name in figures)
    return f'<ul class="headlines">{items}</ul>'


def grid(heads: Sequence[str], rows: Iterable[Sequence[str]], texts: int) -> str:
    """The first `texts` columns hold words, and the others numbers. Empty without rows."""

    def line(cells: Sequence[str], element: str) -> str:
        starts = [f'<{element} class="words">'] * texts + [f"<{element}>"] * (len(cells) - texts)
        return f"<tr>{''.join(f'{s}{safe(c)}</{element}>' for s, c in zip(starts, cells, strict=True))}</tr>"

    body = "\n".join(line(cells, "td") for cells in rows)
    return f"<table><thead>{line(heads, 'th')}</thead><tbody>{body}</tbody></table>" if body else ""


def table(title: str, note: str, heads: Sequence[str], rows: Iterable[Sequence[str]], texts: int) -> str:
    return section(title, paragraphs(note), grid(heads, rows, texts))


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.0%}"


def estimated(count: float) -> str:
    return "–" if math.isnan(count) else f"{roughly(count):,}"


def when(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M")
