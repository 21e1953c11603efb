"""The splits of a data set: protecting those that are held out, and joining their projects."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
