"""Planning an export, in place or as a copy, and keeping removed text and positions out of a copy."""
