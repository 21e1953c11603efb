from .assumptions import Assumption as Assumption
from .assumptions import from_rows as from_rows
