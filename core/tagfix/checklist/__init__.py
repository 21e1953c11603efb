"""Finishing an image in one look: the rows of its checklist, and which images to finish first."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
