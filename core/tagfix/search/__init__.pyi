from .query import as_term as as_term
from .ranking import Matches as Matches
from .ranking import Searcher as Searcher
