"""A Dask cluster of real processes on loopback, and functions that its workers can import."""

import json
import os
import subprocess
import sys
import time

import numpy as np

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        announcement = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", announcement)
        wait_until(lambda: announcement.exists() and announcement.read_text().endswith("}"))
        self.address = json.loads(announcement.read_text())["address"]

    def add_workers(self, count, *more_options):
        from distributed import Client

        options = ("--nthreads", "1", "--no-nanny", "--local-directory", self.folder, *more_options)
        added = [self._start("worker", self.address, *options) for _ in range(count)]
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: {worker.pid for worker in added} <= set(client.run(os.getpid).values()))
        return added

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def slow_row_sum(matrix, row):
    time.sleep(0.05)
    return float(matrix[row].sum()), os.getpid(), id(matrix)


def read(arrays, index):
    return np.array(arrays[index])


def unpack(regions, rows):
    """The vectors, and where in which process their packed bytes lie."""
    return regions.vectors(rows), (os.getpid(), regions.stored.ctypes.data)
