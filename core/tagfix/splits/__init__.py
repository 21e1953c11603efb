"""The splits of a data set, and the protection of those that are held out."""
