"""The project folder: what the files said, the log of decisions, and the iterations.

A `State` is the `Catalog` with the `Log` applied. docs/architecture.md has the rules that hold here.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
