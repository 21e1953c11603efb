"""Text sidecars: where their tags and their caption are, and how to change one without the other."""
