"""Lists images and tags as they stand, and edits an image's tags and caption."""
