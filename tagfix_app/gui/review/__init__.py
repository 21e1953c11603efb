"""The pages on which verdicts are given, and their history."""
