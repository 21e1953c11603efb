"""Which images look alike: the map of the collection, and an order that keeps similar images together."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
