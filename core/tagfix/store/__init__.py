"""The project folder: the catalog, the log of decisions and the iterations."""
