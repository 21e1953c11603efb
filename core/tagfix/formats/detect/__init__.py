"""Which source of tags, which format, and where the images are."""
