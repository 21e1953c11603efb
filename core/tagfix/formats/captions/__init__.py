"""The text of a sidecar: where its tags and its caption are, and how to change one without the other."""
