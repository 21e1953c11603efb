"""Moved."""

from tagfix.formats.common.disk import counted, digest_of, is_file, some_of

__all__ = ["counted", "digest_of", "is_file", "some_of"]
