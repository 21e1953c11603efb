from .locator import Locator as Locator
from .pair_files import read_pairs as read_pairs
from .place import Place as Place
