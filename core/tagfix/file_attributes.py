"""Gives a new file all that the file which it replaces has besides its content."""

import ctypes
import os
import shutil
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

MACOS_ACL_AND_ATTRIBUTES = 0b101
MACOS_CREATION_TIME = struct.pack("2H5I", 5, 0, 0x200, 0, 0, 0, 0)
"""A `struct attrlist` that names ATTR_CMN_CRTIME alone."""
WINDOWS_EPOCH = 116_444_736_000_000_000
"""From 1601 to 1970, in Windows' steps of 100 ns."""


@contextmanager
def new_file_like(original: Path, new: Path) -> Iterator[BinaryIO]:
    """Open an empty file with the original's owner, permissions, extended attributes and creation date.

    They come before the content, so that nobody else can read it meanwhile. Linux cannot set that date.
    """
    is_copy = False
    if sys.platform == "win32":
        # A copy brings the named streams. So would `ReplaceFileW`, but a kill within it leaves no file.
        is_copy = ctypes.windll.kernel32.CopyFileW(str(original), str(new), True)
    with new.open("r+b" if is_copy else "xb") as stream:
        if is_copy:
            stream.truncate()
        with suppress(FileNotFoundError):
            status = original.stat()
            _copy_access(original, status, new)
            _copy_creation_date(status, new, stream)
        yield stream


def _copy_access(original: Path, status: os.stat_result, new: Path) -> None:
    if sys.platform != "win32":
        # Anybody may keep a group of their own, but only root another's ownership.
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    if sys.platform == "darwin":  # There `copystat` leaves out the attributes that hold Finder's tags.
        ctypes.CDLL(None).copyfile(bytes(original), bytes(new), None, MACOS_ACL_AND_ATTRIBUTES)
    with suppress(OSError):  # Memory cards and some network drives have no permissions.
        shutil.copystat(original, new)
        os.utime(new)


def _copy_creation_date(status: os.stat_result, new: Path, stream: BinaryIO) -> None:
    if sys.platform == "darwin":
        timespec = struct.pack("2q", *divmod(round(status.st_birthtime * 1e9), 10**9))
        size = ctypes.c_size_t(len(timespec))
        ctypes.CDLL(None).setattrlist(bytes(new), MACOS_CREATION_TIME, timespec, size, 0)
    elif sys.platform == "win32":
        import msvcrt

        # Before Python 3.12, `st_ctime` is the creation time there.
        nanoseconds = getattr(status, "st_birthtime_ns", status.st_ctime_ns)
        created = ctypes.c_uint64(nanoseconds // 100 + WINDOWS_EPOCH)
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        ctypes.windll.kernel32.SetFileTime(handle, ctypes.byref(created), None, None)
