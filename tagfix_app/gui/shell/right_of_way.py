"""Lets the main thread make and paint a new list without sharing the GIL.

That takes it hundreds of turns at the GIL, and beside a thread that imports modules, twice as long.
An import has no step at which it could be asked to wait, hence the trace function.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

CLAIM_SECONDS = 0.04
_claimed_until = 0.0


def claim() -> None:
    """Work that is `giving_way` rests for a moment."""
    global _claimed_until
    _claimed_until = time.monotonic() + CLAIM_SECONDS


@contextmanager
def giving_way() -> Iterator[None]:
    """Each call of a Python function on this thread waits out a claim. Too slow for long work."""
    earlier = sys.gettrace()
    sys.settrace(_wait)
    try:
        yield
    finally:
        sys.settrace(earlier)


def _wait(*_: object) -> None:
    if (seconds := _claimed_until - time.monotonic()) > 0:
        time.sleep(seconds)
