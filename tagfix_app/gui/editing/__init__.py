"""The Browse page, and editing tags and captions."""
