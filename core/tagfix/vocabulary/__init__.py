"""The tags themselves: renaming, merging, synonyms and the keyword list."""
