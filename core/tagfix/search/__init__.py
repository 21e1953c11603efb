"""Finds images: `query` by their tags and properties, and `ranking` by words or by examples."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
