"""The Overview, Advanced and New tag pages, and learning in the background."""
