"""The user's own features: an .npz file with the arrays `ids` and `features`."""

import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib import format as npy

from tagfix.encoders.cache import BLOCK_BYTES, RowFile, fingerprint, remove_older, written_whole
from tagfix.errors import TagfixError
from tagfix.model.contract import View
from tagfix.progress import Progress

MAX_WIDTH = 65_536
HOW_TO_SAVE = "save it with numpy.savez(FILE, ids=numpy.array(paths, dtype=str), features=matrix)"


class Supplied(NamedTuple):
    view: View
    space: str
    first_id: str


class _Header(NamedTuple):
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype
    offset: int


def load_supplied(path: Path, root: Path, images: Sequence[str], cache: Path, progress: Progress) -> Supplied:
    """The file's rows in the order of `images`. `cache` is a folder for this view alone."""
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise TagfixError(f"{path}: {error.strerror}: name the features' file with --view") from error
    except zipfile.BadZipFile as error:
        raise TagfixError(f"{path}: not a whole .npz file: {HOW_TO_SAVE}") from error
    try:
        with archive:
            header = _checked_header(path, archive)
            ids = _read_ids(archive, root)
            rows = _cached_rows(path, archive, header, ids, cache, progress)
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise TagfixError(f"{path}: damaged ({error}): {HOW_TO_SAVE}") from error
    row_of = {name: row for row, name in enumerate(ids)}
    if len(row_of) < len(ids):
        twice = next(name for row, name in enumerate(ids) if row_of[name] != row)
        raise TagfixError(f"{path}: the id {twice!r} has two rows: keep one")
    order = np.array([row_of.get(_normalised(image), -1) for image in images], np.int64)
    # Nothing in the file names its encoder, but another encoder gives the first image other numbers.
    first = next((row for row in rows.mapped(len(ids)) if row.any()), np.zeros(rows.width))
    return Supplied(rows.view(order, progress), f"supplied {fingerprint(first.tobytes())}", ids[0])


def _header(path: Path, archive: zipfile.ZipFile, name: str) -> _Header:
    if f"{name}.npy" not in archive.namelist():
        raise TagfixError(f"{path}: has no array {name!r}: {HOW_TO_SAVE}")
    with archive.open(f"{name}.npy") as file:
        read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        header = _Header(*read(file), file.tell())
    if header.dtype.hasobject:
        raise TagfixError(f"{path}: {name!r} holds Python objects, which are unsafe to load: {HOW_TO_SAVE}")
    promised = header.offset + np.prod(header.shape, dtype=object) * header.dtype.itemsize
    if archive.getinfo(f"{name}.npy").file_size < promised:
        raise ValueError(f"{name!r} is cut short")
    return header


def _checked_header(path: Path, archive: zipfile.ZipFile) -> _Header:
    ids, features = _header(path, archive, "ids"), _header(path, archive, "features")
    if len(ids.shape) != 1 or ids.dtype.kind not in "US":
        raise TagfixError(f"{path}: 'ids' must list the images' relative paths as text: {HOW_TO_SAVE}")
    if len(features.shape) != 2 or features.dtype.kind not in "fiub" or 0 in features.shape:
        raise TagfixError(
            f"{path}: 'features' is {features.dtype} of shape {features.shape}: "
            "it must be numbers, with one row for each image"
        )
    if features.shape[0] != ids.shape[0]:
        raise TagfixError(
            f"{path}: has {ids.shape[0]} ids but {features.shape[0]} rows of features: give each id one row"
        )
    if features.shape[1] > MAX_WIDTH:
        raise TagfixError(f"{path}: has {features.shape[1]} features an image: reduce them to {MAX_WIDTH}")
    return features


def _read_ids(archive: zipfile.ZipFile, root: Path) -> list[str]:
    with archive.open("ids.npy") as file:
        ids = npy.read_array(file, allow_pickle=False)
    names = (np.char.decode(ids, "utf-8") if ids.dtype.kind == "S" else ids).tolist()
    inside_root = _normalised(root.as_posix()).rstrip("/") + "/"
    return [_normalised(name).removeprefix(inside_root) for name in names]


def _normalised(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./")


def _cached_rows(
    path: Path, archive: zipfile.ZipFile, header: _Header, ids: list[str], cache: Path, progress: Progress
) -> RowFile:
    """Arrays in a zip file cannot be mapped, so they are checked and copied out, once for each content."""
    member = archive.getinfo("features.npy")
    dtype = "<f2" if header.dtype.kind == "f" and header.dtype.itemsize == 2 else "<f4"
    rows = RowFile(cache / f"{member.CRC:08x}-{member.file_size}.rows", header.shape[1], dtype)
    if len(rows) != len(ids):
        done = 0
        with written_whole(rows.path) as file, np.errstate(over="ignore"):
            for block in _blocks(archive, header):
                progress.step(f"Reading {path.name}", done, len(ids))
                block = block.astype(dtype, copy=False)
                if not (finite := np.isfinite(block).all(axis=1)).all():
                    raise TagfixError(
                        f"{path}: the features of {ids[done + int(finite.argmin())]!r} hold NaN or infinity: "
                        "correct them, or leave that image out"
                    )
                file.write(block.tobytes())
                done += len(block)
        remove_older(rows.path, 1)
    return rows


def _blocks(archive: zipfile.ZipFile, header: _Header) -> Iterator[np.ndarray]:
    count, width = header.shape
    row_bytes = width * header.dtype.itemsize
    step = max(1, BLOCK_BYTES // row_bytes)
    with archive.open("features.npy") as file:
        if header.fortran_order:  # Stored column by column, so no row is whole before the end.
            yield from np.split(npy.read_array(file, allow_pickle=False), range(step, count, step))
            return
        file.read(header.offset)
        for start in range(0, count, step):
            data = file.read(min(step, count - start) * row_bytes)
            yield np.frombuffer(data, header.dtype).reshape(-1, width)
