"""Hands tasks to a Dask scheduler, and turns what can go wrong there into clear messages."""

import socket
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from tagfix.cluster.packing import Packed, Parcel, pack
from tagfix.cores import limit_threads
from tagfix.errors import TagfixError, import_extra
from tagfix.workers import Result, Shared, Task, Workers, started_ahead

CONNECT_SECONDS = 10.0
NO_WORKER_SECONDS = 60.0
"""How long to wait for a first worker, or for one to come back after all have died."""
POLL_SECONDS = 1.0


class ClusterWorkers(Workers):
    """`jobs` limits only the work that stays on this machine."""

    def __init__(self, jobs: int | None, address: str, private: Path | None) -> None:
        super().__init__(jobs)
        self._dask = import_extra("distributed", "cluster", "--cluster")
        self._address, self._private = address, private
        self._files: dict[Path, tuple[object, Any]] = {}
        self._sending = threading.Lock()
        try:
            # Dask would go on trying a closed port until the time is up, and then leave a thread behind.
            socket.create_connection(self._dask.comm.get_address_host_port(address), CONNECT_SECONDS).close()
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, OverflowError) as error:
            raise self._failure("no Dask scheduler answers; give its address, tcp://HOST:PORT") from error
        try:
            self._wait_for_workers()
            self._check_versions()
        except BaseException:
            self.close()
            raise

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Iterable[Task]
    ) -> Iterator[Result]:
        name = uuid4().hex
        ahead = 4 * self._wait_for_workers()
        with self._explained():
            common = pack((function, shared), self._private)
            parcel = self._send(Parcel, common.content, f"shared-{name}")
            files = self._sent_files(common)
            futures = (
                self._client.submit(
                    _run,
                    _version(),
                    parcel,
                    packed.content,
                    files | self._sent_files(packed),
                    key=(f"tagfix-{name}", number),
                )
                for number, packed in enumerate(pack(task, self._private) for task in tasks)
            )
            # Dask drops the tasks that nobody refers to, so leaving early cancels the rest.
            for future in started_ahead(futures, ahead):
                while not future.done():
                    try:
                        future.exception(timeout=POLL_SECONDS)
                    except TimeoutError:
                        self._wait_for_workers()
                if future.status == "error":
                    self._check_versions()  # A worker may have joined since.
                yield future.result()

    def close(self) -> None:
        self._client.close()

    def _send(self, wrapper: Callable[[Any], Any], data: object, key: str) -> Any:
        """A future for the wrapped data, which Dask copies once to each worker that needs it."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            # Dask advises scattering large data, but scattered data dies with the worker that holds it.
            return self._client.submit(wrapper, data, key=key)

    def _sent_files(self, packed: Packed) -> dict[str, Any]:
        """A future for each private file's bytes. The cluster keeps them until the file changes."""
        with self._sending:
            for file in packed.private_files:
                state = file.stat().st_size, file.stat().st_mtime_ns
                if file not in self._files or self._files[file][0] != state:
                    self._files = {path: sent for path, sent in self._files.items() if path.exists()}
                    content = np.fromfile(file, np.uint8)
                    self._files[file] = state, self._send(np.asarray, content, f"file-{uuid4().hex}")
            return {str(file): self._files[file][1] for file in packed.private_files}

    def _wait_for_workers(self) -> int:
        """Return the number of their threads."""
        deadline = time.monotonic() + NO_WORKER_SECONDS
        while True:
            with self._explained():
                if threads := sum(self._client.nthreads().values()):
                    return threads
            if time.monotonic() > deadline:
                raise self._failure(f"the cluster has no workers; run `dask worker {self._address}`")
            time.sleep(POLL_SECONDS)

    def _check_versions(self) -> None:
        ours = _version()
        for worker, theirs in self._client.run(version, "tagfix", on_error="return").items():
            if theirs != ours and not isinstance(theirs, OSError):
                raise self._failure(f"the worker {worker} lacks tagfix {ours}; install it on every machine")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._dask.KilledWorker as error:
            raise self._failure("several workers died on one task; give them more memory") from error
        except Exception as error:
            broken = isinstance(error, CancelledError | self._dask.comm.CommClosedError)
            if broken or self._client.status != "running":
                raise self._failure("the scheduler has gone; start it, then run again to go on") from error
            raise

    def _failure(self, message: str) -> TagfixError:
        return TagfixError(f"{self._address}: {message}")


@cache
def _version() -> str:
    return version("tagfix")


def _run(expected_version: str, parcel: Parcel, task: bytes, files: dict[str, np.ndarray]) -> Any:
    if _version() != expected_version:
        raise TagfixError(f"a worker has tagfix {_version()}; install {expected_version} on every machine")
    function, shared = parcel.open(files)
    with limit_threads(1):
        return function(shared, Parcel(task).open(files))
