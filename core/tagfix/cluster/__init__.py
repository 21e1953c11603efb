"""Runs `Workers.map` on a Dask cluster."""

from pathlib import Path

from tagfix.workers import Workers


def open_workers(jobs: int | None, cluster: str | None, private: Path | None = None) -> Workers:
    """`cluster` is the address of a Dask scheduler, whose workers cannot see `private`. Close after use."""
    if not cluster:
        return Workers(jobs)
    from tagfix.cluster.client import ClusterWorkers

    return ClusterWorkers(jobs, cluster, private)
