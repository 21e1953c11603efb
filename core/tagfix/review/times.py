"""Reads a table's column of times, also after a spreadsheet has saved them in its own way."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

LOCAL_TIME = re.compile(
    r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?"
    r"(?:,?\s+(\d{1,2})[:.](\d\d)(?:[:.](\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\.?)?)?",
    re.IGNORECASE,
)
DAY_NUMBER = re.compile(r"\d{5}([.,]\d+)?")
"""A spreadsheet's own value of a date: the days since `DAY_ZERO`."""
DAY_ZERO = datetime(1899, 12, 30)


def as_iso(cells: Sequence[str]) -> tuple[list[str], str]:
    """The cells in ISO 8601, and a note if day and month could be swapped. Other cells stay as they are.

    One order holds for the whole column. If both fit, it is the one that puts no answer in the future, then
    the one that keeps the answers closest together, and then the more recent one.
    """
    day_first, month_first = ({cell: _parsed(cell, order) for cell in set(cells)} for order in (True, False))
    chosen, other = sorted((day_first, month_first), key=_implausibility)
    note = ""
    if chosen != other and _implausibility(chosen)[0] == _implausibility(other)[0]:
        cell = next(cell for cell in cells if chosen[cell] != other[cell])
        note = f"dates such as {cell!r} were read with the {'day' if chosen is day_first else 'month'} first"
    return [time.isoformat() if (time := chosen[cell]) else cell for cell in cells], note


def _implausibility(reading: dict[str, datetime | None]) -> tuple[int, bool, timedelta, timedelta]:
    times, now = [time for time in reading.values() if time], datetime.now()
    first, last = min(times, default=now), max(times, default=now)
    return len(reading) - len(times), last > now + timedelta(days=1), last - first, abs(now - last)


def _parsed(cell: str, day_first: bool) -> datetime | None:
    if DAY_NUMBER.fullmatch(cell):
        return DAY_ZERO + timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))
    if not (match := LOCAL_TIME.fullmatch(cell)) or re.match(r"\d{4}-\d\d-\d\d( \d\d:[\d:.]+)?$", cell):
        return None
    first, separator, middle, last, *clock, half = match.groups("0")
    if len(first) == 4:
        year, month, day = first, middle, last
    else:
        year, month, day = (last, middle, first) if day_first or separator == "." else (last, first, middle)
    hour, minute, second = map(int, clock)
    if half != "0":
        hour = hour % 12 + 12 * (half.lower() == "p")
    with suppress(ValueError):
        return datetime(int(year) + 2000 * (len(year) < 3), int(month), int(day), hour, minute, second)
    return None
