"""Lists images and tags as they stand, and edits an image's tags, their order and its caption."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
