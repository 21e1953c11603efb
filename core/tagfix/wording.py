"""Numbers in the sentences that the window, the commands and the report share."""


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def roughly(count: float) -> float:
    """Two digits, which is all that an estimate has."""
    return round(float(f"{count:.2g}"))
