"""Makes the Dask worker that loads it claim an older tagfix."""

from importlib import metadata

installed = metadata.version
metadata.version = lambda name: "0.9" if name == "tagfix" else installed(name)
