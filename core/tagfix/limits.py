"""The most that tagfix reads. Each limit is well above what collections hold; docs/formats.md lists them."""

MAX_TAG_FILE_BYTES = 2 * 1024**3
"""A file that holds the tags of a whole collection; for a workbook, also its unpacked size."""
MAX_SIDECAR_BYTES = 16 * 1024**2
"""A file that holds the tags of one image. Masks make a RAW editor's XMP files large."""
MAX_IMAGE_BYTES = 2 * 1024**3
"""An image file that tags are written into, or an image in a shard."""
MAX_IMAGES_PER_SHARD = 10_000_000
MAX_NESTING = 100
"""Levels of folders, of XML elements and of a keyword hierarchy."""
MAX_COLUMNS = 100_000
MAX_TAGS = 1_000_000
MAX_TAGS_PER_IMAGE = 10_000
MAX_TAG_LENGTH = 1_000
