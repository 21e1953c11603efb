from .collection_map import CollectionMap as CollectionMap
from .collection_map import Likeness as Likeness
