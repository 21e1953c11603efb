"""Rules between tags: one implies or excludes another.

`graph` holds those in force, `carrying` takes a verdict through them, and `rulebook` is what the user calls.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
