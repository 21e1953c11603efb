"""The dialog that says how to read a collection."""
