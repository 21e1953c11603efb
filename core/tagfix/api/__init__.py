"""`Project`, with one module for each kind of call."""
