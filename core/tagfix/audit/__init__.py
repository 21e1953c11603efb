"""How clean the tags are: the status, blind audits and spot checks. docs/auditing.md gives the method.

`draw` picks an audit's questions, `estimate` turns their answers into intervals, and `result` shows both.
`slips` allows for wrong answers, and `errors_left` brings a count up to today.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
