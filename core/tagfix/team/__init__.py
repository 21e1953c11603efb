"""Several people review one collection: their shares, their disputes, and how reliable each is.

People exchange files. `review` pools those, and `store.voting` decides which answer stands.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
