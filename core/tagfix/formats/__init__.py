"""The users' files: finding a source of tags, reading it, and planning how to write changes back."""

from tagfix.formats.copying import plan_copy
from tagfix.formats.detect.sources import candidate_sources, find_source, split_sources
from tagfix.formats.detect.splits import is_held_out, precedence, project_name
from tagfix.formats.kinds.table import read_table
from tagfix.formats.reading import read_collection
from tagfix.formats.registry import FORMATS, WRITABLE_FORMATS
from tagfix.formats.spelling import plain_tag
from tagfix.formats.stamp import Stamped, read_stamped, stamp_of
from tagfix.formats.writing import plan_in_place

__all__ = [
    "FORMATS",
    "WRITABLE_FORMATS",
    "Stamped",
    "candidate_sources",
    "find_source",
    "is_held_out",
    "plain_tag",
    "plan_copy",
    "plan_in_place",
    "precedence",
    "project_name",
    "read_collection",
    "read_stamped",
    "read_table",
    "split_sources",
    "stamp_of",
]
