"""Runs `Workers.map` on a Dask cluster."""

from tagfix.workers import Workers


def open_workers(jobs: int | None, cluster: str | None) -> Workers:
    """`cluster` is the address of a Dask scheduler. Close the workers after use."""
    if not cluster:
        return Workers(jobs)
    from tagfix.cluster.client import ClusterWorkers

    return ClusterWorkers(jobs, cluster)
