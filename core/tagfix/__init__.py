"""Finds the missing and wrong tags of an image collection. Only the names in `__all__` are public."""

from lazy_loader import attach_stub

__version__ = "2.0.0"
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
