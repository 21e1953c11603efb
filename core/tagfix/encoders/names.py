"""Tags' names, descriptions and search words as vectors in the space of the pictures."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from tagfix.encoders.cache import cache_errors
from tagfix.encoders.encoding import Encoder, encode_missing
from tagfix.encoders.models import models_folder
from tagfix.progress import Progress
from tagfix.workers import Workers

MARKS = ("P", "Sm", "Sc", "Sk", "Cc")
"""Unicode's categories for punctuation, signs such as `+`, `$` and `^`, and control characters."""


@cache
def everyday_names() -> tuple[str, ...]:
    """The built-in names, in the order of their vectors."""
    return _listed_names(_built_in_list())


@cache
def whole_picture_names() -> frozenset[str]:
    """Those of the built-in names, such as `night` or `kitchen`, that have no place in a picture."""
    return frozenset(_listed_names(_built_in_list().partition("\n# Whole pictures\n")[2]))


def _built_in_list() -> str:
    return files(__package__).joinpath("everyday_names.txt").read_text("utf-8")


def _listed_names(text: str) -> tuple[str, ...]:
    lines = (line for line in text.splitlines() if line and line[0] != "#")
    return tuple(name.strip() for line in lines for name in line.split(","))


def plain_words(name: str) -> str:
    """In lower case, with a space for each mark but the apostrophe.

    SigLIP's tokenizer would delete the marks, and so join `hot_dog` or `dog,cat` into one word.
    """
    text = unicodedata.normalize("NFKC", name).lower().replace("’", "'")
    spaced = (" " if each != "'" and unicodedata.category(each).startswith(MARKS) else each for each in text)
    return " ".join("".join(spaced).split())


def embed_texts(
    encoder: Encoder,
    texts: Sequence[str],
    cache: Path,
    workers: Workers,
    progress: Progress,
    stage: str = "Encoding words",
) -> np.ndarray:
    """(texts, width), at unit length. A text with nothing but marks has a row of zeros."""
    prompts = [
        f"a photo of {each}" if each and "photo of" not in each else each for each in map(plain_words, texts)
    ]
    rows, _ = encode_missing(encoder, prompts, prompts.__getitem__, stage, cache, workers, progress)
    vectors = np.zeros((len(texts), encoder.width), np.float32)
    vectors[rows >= 0] = encoder.store(cache).rows()[rows[rows >= 0]]
    return vectors


def embed_names(
    encoder: Encoder, names: Sequence[str], cache: Path, workers: Workers, progress: Progress
) -> np.ndarray:
    """(names, width). A name with no letter, such as `2019` or `^_^`, says nothing and has a row of zeros."""
    lettered = [name if any(map(str.isalpha, name)) else "" for name in names]
    with cache_errors(cache):
        return embed_texts(encoder, lettered, cache, workers, progress, "Encoding the tags' names")


def embed_everyday_names(encoder: Encoder, cache: Path, workers: Workers, progress: Progress) -> np.ndarray:
    """(everyday names, width). They are kept for all the user's projects, or else in this `cache`."""
    stage = "Encoding the built-in names, once"
    with suppress(OSError):
        return embed_texts(encoder, everyday_names(), models_folder(), workers, progress, stage)
    with cache_errors(cache):
        return embed_texts(encoder, everyday_names(), cache, workers, progress, stage)
