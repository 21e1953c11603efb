"""The Overview and New tag pages, and learning in the background."""
