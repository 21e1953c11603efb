"""Numbers and lists in the sentences that the window, the commands and the report share."""

from collections.abc import Sequence


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def roughly(count: float) -> float:
    """Two digits, which is all that an estimate has."""
    return round(float(f"{count:.2g}"))


def some_of(names: Sequence[str]) -> str:
    """The first few names, for a message of one line."""
    shown = ", ".join(name if name.isprintable() else repr(name) for name in names[:5])
    return shown + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
