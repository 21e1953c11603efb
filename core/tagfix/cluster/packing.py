"""Packs data for a worker. Files travel as their paths, so the worker must see the same storage."""

import io
import mmap
import pickle
import socket
import threading
from pathlib import Path
from typing import Any

import numpy as np

from tagfix.errors import TagfixError


class Parcel:
    """Stays packed while Dask moves it, and is unpacked once in each process that uses it."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._lock = threading.Lock()
        self._unpacked: list[Any] = []

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Parcel, (self._packed,)

    def open(self) -> Any:
        with self._lock:
            if not self._unpacked:
                self._unpacked.append(pickle.loads(self._packed))
        return self._unpacked[0]


def pack(content: object, private: Path | None = None) -> bytes:
    """Arrays that are mapped from within the `private` folder travel whole."""
    stream = io.BytesIO()
    _Packer(stream, private).dump(content)
    return stream.getvalue()


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, private: Path | None) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._private = private

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, Path) and item.exists():
            return _shared_path, (str(item.absolute()),)
        if isinstance(item, np.ndarray) and item.size and (whole := _mapped_whole(item)) is not None:
            file = Path(str(whole.filename))
            if self._private and file.is_relative_to(self._private):
                return np.array(item).__reduce_ex__(pickle.HIGHEST_PROTOCOL)
            offset = whole.offset + item.ctypes.data - whole.ctypes.data
            return _map_again, (file, file.stat().st_size, item.shape, item.dtype, offset, item.strides)
        return NotImplemented


def _mapped_whole(array: np.ndarray) -> np.memmap | None:
    """The read-only memory map that an array is a view of. A view's own `offset` is its parent's."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap) and array.mode == "r":
        return array if array.filename and Path(array.filename).exists() else None
    return None


def _shared_path(name: str) -> Path:
    if not Path(name).exists():
        raise _not_shared(name, "cannot see it")
    return Path(name)


def _map_again(
    file: Path, size: int, shape: tuple[int, ...], dtype: np.dtype, offset: int, strides: tuple[int, ...]
) -> np.ndarray:
    if file.stat().st_size != size:
        raise _not_shared(str(file), "sees another file there")
    return np.ndarray(shape, dtype, np.memmap(file, mode="r"), offset, strides)


def _not_shared(name: str, cause: str) -> TagfixError:
    return TagfixError(
        f"{name}: the worker on {socket.gethostname()} {cause}; "
        "mount the same storage at the same path on every machine"
    )
