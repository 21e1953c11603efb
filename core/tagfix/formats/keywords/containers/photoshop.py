"""Photoshop's image resources, which hold the IPTC block and its digest."""

import hashlib
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

IPTC, DIGEST = b"8BIM\x04\x04", b"8BIM\x04\x25"


class _Resource(NamedTuple):
    head: bytes
    """Its signature, number and name."""
    value: bytes
    start: int
    end: int


def _resources(data: bytes) -> Iterator[_Resource]:
    start = 0
    while start + 12 <= len(data) and data[start : start + 4].isalnum():
        size_at = start + 6 + (data[start + 6] + 2) // 2 * 2
        (size,) = struct.unpack_from(">I", data, size_at)
        end = size_at + 4 + size + size % 2
        yield _Resource(data[start:size_at], data[size_at + 4 : size_at + 4 + size], start, end)
        start = end


def iptc_in(data: bytes) -> bytes:
    return next((found.value for found in _resources(data) if found.head.startswith(IPTC)), b"")


def digest_of(iptc: bytes) -> bytes:
    return hashlib.md5(iptc, usedforsecurity=False).digest()


def with_iptc(data: bytes, old: bytes, new: bytes) -> bytes:
    """A digest that was already stale stays so: it tells readers that XMP lacks an earlier change."""
    parts, done = [], 0
    for head, value, start, end in _resources(data):
        if head.startswith(IPTC) or (head.startswith(DIGEST) and value == digest_of(old)):
            value = new if head.startswith(IPTC) else digest_of(new)
            parts += [data[done:start], head, struct.pack(">I", len(value)), value, bytes(len(value) % 2)]
            done = end
    return b"".join([*parts, data[done:]])


def without(data: bytes, goes: Callable[[bytes], bool]) -> bytes:
    """Less the resources whose values are to go."""
    for found in reversed(list(_resources(data))):
        if goes(found.value):
            data = data[: found.start] + data[found.end :]
    return data


def other_parts(data: bytes) -> list[tuple[bytes, bytes]]:
    return [found[:2] for found in _resources(data) if not found.head.startswith((IPTC, DIGEST))]
