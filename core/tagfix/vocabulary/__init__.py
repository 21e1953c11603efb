"""The tags themselves: renaming, merging and dividing them, synonyms, and the keyword list."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
