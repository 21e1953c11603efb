"""Held-out scores: what each view says of an image and a tag, without knowing its given state."""
