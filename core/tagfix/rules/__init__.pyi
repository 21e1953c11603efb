from .rulebook import BrokenRule as BrokenRule
from .rulebook import Rule as Rule
from .rulebook import Rules as Rules
