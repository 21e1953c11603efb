"""Each image's nearest images in the space of the other tags."""

import numpy as np
from scipy import sparse

from tagfix.methods.mss2k.sweeps import compiled, inlined

FAR = 1 << 30


def nearest_by_tags(
    tags: sparse.csr_array, count: int, seed: int = 0, without: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` nearest rows to each row, itself first, and their Euclidean distances.

    `tags` is boolean, and its column `without` is left out. The search is exact, and the seed breaks ties.
    """
    images = tags.shape[0]
    count = min(count, images)
    if count == 1:
        return np.arange(images)[:, None], np.zeros((images, 1), np.float32)
    random = np.random.default_rng(seed)
    # All the search sees is a shuffled collection, so no tie can go by the order of the files.
    order = random.permutation(images)
    kept = (tags.data != 0) & (tags.indices != (-1 if without is None else without))
    rows = np.repeat(np.argsort(order), np.diff(tags.indptr))[kept]
    columns = tags.indices[kept]
    rarest_first = np.argsort(np.bincount(columns, minlength=tags.shape[1]), kind="stable")
    columns = np.argsort(rarest_first)[columns]
    by_tag = sparse.csc_array((np.ones(len(rows), bool), (rows, columns)), shape=tags.shape)
    by_image = by_tag.tocsr()
    bits = np.zeros((images, tags.shape[1] // 64 + 1), np.uint64)
    np.bitwise_or.at(bits, (rows, columns // 64), np.uint64(1) << (columns % 64).astype(np.uint64))
    sizes = np.diff(by_image.indptr)
    by_size = np.argsort(sizes, kind="stable")
    size_starts = np.concatenate([[0], np.cumsum(np.bincount(sizes))])

    found = np.repeat(np.arange(images)[:, None], count, axis=1)
    differences = np.full((images, count), FAR)
    differences[:, 0] = 0
    lists = [by_image.indptr, by_image.indices, by_tag.indptr, by_tag.indices, size_starts, by_size]
    _search(bits, tuple(array.astype(np.int64) for array in lists), random.random(images), found, differences)
    back = np.argsort(order)
    return order[found[back]], np.sqrt(differences[back], dtype=np.float32)


@compiled
def _search(
    bits: np.ndarray,
    lists: tuple[np.ndarray, ...],
    offsets: np.ndarray,
    found: np.ndarray,
    differences: np.ndarray,
) -> None:
    """Scan the images that share each of an image's tags, the rarest first, and then those that share none.

    An image that k scans have not met differs in k tags or more, which ends most searches early.
    """
    image_starts, tags, tag_starts, tagged, size_starts, by_size = lists
    for image in range(len(bits)):
        first = image_starts[image]
        own = image_starts[image + 1] - first
        for least in range(own + len(size_starts) - 1):
            if least < own:
                members, starts, group = tagged, tag_starts, tags[first + least]
            else:
                members, starts, group = by_size, size_starts, least - own
            if differences[image, -1] <= least:
                break
            begin, end = starts[group], starts[group + 1]
            # A start of its own keeps images with the same tags from all choosing the same neighbours.
            place = begin + int(offsets[image] * (end - begin))
            for _ in range(end - begin):
                other = members[place]
                place = place + 1 if place + 1 < end else begin
                difference = 0
                for word in range(bits.shape[1]):
                    difference += _bit_count(bits[image, word] ^ bits[other, word])
                if difference < differences[image, -1]:
                    _insert(found, differences, image, other, difference)
                    if differences[image, -1] <= least:
                        break


@inlined
def _bit_count(word: np.uint64) -> int:
    count = 0
    while word:  # LLVM makes one instruction of this loop.
        word &= word - np.uint64(1)
        count += 1
    return count


@inlined
def _insert(found: np.ndarray, differences: np.ndarray, image: int, other: int, difference: int) -> None:
    place = found.shape[1] - 1
    for earlier in range(place):
        if found[image, earlier] == other:
            return
    while differences[image, place - 1] > difference:
        found[image, place], differences[image, place] = (
            found[image, place - 1],
            differences[image, place - 1],
        )
        place -= 1
    found[image, place], differences[image, place] = other, difference
