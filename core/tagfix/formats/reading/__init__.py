"""Finding a source of tags and its format, and reading it as a `Collection`."""
