"""Suggestions, verdicts, and the history of what was decided.

A `Verdict` is what a reviewer says. `verdicts.record` turns it into a row of the store's log.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
