"""Numbers in the sentences that the window, the commands and the report share."""

import math

from tagfix.insight.audit.estimate import Interval


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def roughly(count: float) -> float:
    """Two digits, which is all that an estimate has."""
    return round(float(f"{count:.2g}"))


def share_with_interval(share: Interval) -> str:
    """The ends are rounded outwards."""
    if math.isnan(share.estimate):
        return "unknown"
    return (
        f"{share.estimate:.1%} ({math.floor(1000 * share.low) / 10}% to {math.ceil(1000 * share.high) / 10}%)"
    )
