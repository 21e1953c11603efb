"""Data frames and data sets in memory as collections, and results that show themselves in a notebook."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
