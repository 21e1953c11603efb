"""The users' files: finding a source of tags, reading it, and planning how to write changes back.

`find_source` says which format a path holds, and `read_collection` reads it as a `Collection`.
`plan_in_place` and `plan_copy` turn an `Edit` for each image into a `WritePlan`. No format writes a file.
`open_file` gives the bytes of an image, also of one inside a shard.

Each format is one file or folder here, and `registry.py` lists them. `reading/` and `writing/` work with
any format, and the formats build on `common/` and `syntax/`.
"""

from tagfix.formats.common.annotators import GROUND_TRUTH
from tagfix.formats.common.disk import digest_of
from tagfix.formats.common.edits import Edit, FileWrite, WritePlan
from tagfix.formats.common.format import Format
from tagfix.formats.common.garbage import without_garbage_collection
from tagfix.formats.common.spelling import plain_tag
from tagfix.formats.common.split_names import is_held_out, precedence, project_name
from tagfix.formats.common.suffixes import RAW_SUFFIXES, is_image
from tagfix.formats.image_files import file_exists, file_size, file_status, open_file
from tagfix.formats.keywords.hierarchy import name_keywords, split_keyword
from tagfix.formats.keywords.keyword_list import KeywordList, indented_text, plain_text, read_keyword_list
from tagfix.formats.reading.find_sources import candidate_sources, find_source, split_sources
from tagfix.formats.reading.read import Stamped, read_collection, read_stamped, stamp_of
from tagfix.formats.registry import FORMATS, SHARD_FORMATS, WRITABLE_FORMATS, format_named
from tagfix.formats.tables.scores import ScoreTable, read_scores
from tagfix.formats.tables.table import read_table
from tagfix.formats.writing.copying import plan_copy
from tagfix.formats.writing.in_place import plan_in_place
from tagfix.formats.writing.removed_text import Removals, word_hash, words_of
from tagfix.formats.writing.targets import find_target

__all__ = [
    "FORMATS",
    "GROUND_TRUTH",
    "RAW_SUFFIXES",
    "SHARD_FORMATS",
    "WRITABLE_FORMATS",
    "Edit",
    "FileWrite",
    "Format",
    "KeywordList",
    "Removals",
    "ScoreTable",
    "Stamped",
    "WritePlan",
    "candidate_sources",
    "digest_of",
    "file_exists",
    "file_size",
    "file_status",
    "find_source",
    "find_target",
    "format_named",
    "indented_text",
    "is_held_out",
    "is_image",
    "name_keywords",
    "open_file",
    "plain_tag",
    "plain_text",
    "plan_copy",
    "plan_in_place",
    "precedence",
    "project_name",
    "read_collection",
    "read_keyword_list",
    "read_scores",
    "read_stamped",
    "read_table",
    "split_keyword",
    "split_sources",
    "stamp_of",
    "without_garbage_collection",
    "word_hash",
    "words_of",
]
