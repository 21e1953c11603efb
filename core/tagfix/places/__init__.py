"""Marks where in a picture a tag is seen, from SigLIP 2's regions."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
