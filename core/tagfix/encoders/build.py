"""Makes the views that the settings ask for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tagfix.collection import Problem
from tagfix.encoders import tfidf
from tagfix.encoders.cache import cache_errors, fingerprint
from tagfix.encoders.choice import NAME_READERS, name_reader, pixel_encoder, pixel_views, word_encoder
from tagfix.encoders.costs import encoding_seconds
from tagfix.encoders.encoding import Encoder, encode_all, encode_missing, uncached
from tagfix.encoders.names import embed_everyday_names, embed_names
from tagfix.encoders.supplied import load_supplied
from tagfix.errors import TagfixError
from tagfix.model.contract import View
from tagfix.model.features.regions import Regions
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

MISSING = "no such image: put it back, or name its folder with --images"


@dataclass(frozen=True)
class ViewInput:
    """The images to encode. Each list has an entry for each image."""

    root: Path
    paths: list[str]
    digests: list[str]
    """Each image's content hash, or "" where the file is missing or the pixels are not read."""
    texts: list[str]
    tags: list[tuple[str, ...]]
    samples: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For a kind of encoder, a mask of the only images that it is to see for now."""


@dataclass(frozen=True)
class BuiltViews:
    """The images' features. Each view has a row for each image of the `ViewInput`."""

    views: dict[str, View]
    fitted: dict[str, np.ndarray]
    """What was fitted to the collection. Passed back, it puts other images in the same spaces."""
    signature: str
    """Changes when a model learned on these views no longer fits them."""
    problems: list[Problem]
    regions: Regions | None = None
    """The pictures in the space of `name_vectors`, if a SigLIP has encoded any."""


def build_views(
    input: ViewInput,
    settings: Settings,
    cache: Path,
    workers: Workers,
    progress: Progress,
    fitted: Mapping[str, np.ndarray] | None = None,
) -> BuiltViews:
    """With `fitted`, only the views that it was fitted with are made, of those that these images have."""
    builder = _Builder(input, settings, cache, workers, progress, fitted)
    with cache_errors(cache):
        # The user's files come first, so that a mistake in one is reported before the long work.
        for name, file in settings.views.items():
            builder.add_supplied(name, Path(file))
        for name, kind in pixel_views(settings).items():
            builder.add_pixels(name, kind)
        if "text" not in settings.views and settings.text_view != "none":
            builder.add_text()
    return builder.finish()


def name_vectors(
    names: Sequence[str], settings: Settings, cache: Path, workers: Workers, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """(names, width) for these names, and for `everyday_names`, in the space of `BuiltViews.regions`.

    The rows have unit length, but a name with no letter has zeros.
    """
    encoder = word_encoder(name_reader(settings) or NAME_READERS[0], settings)
    everyday = embed_everyday_names(encoder, cache, workers, progress)
    return embed_names(encoder, names, cache, workers, progress), everyday


def estimate_seconds(input: ViewInput, settings: Settings, cache: Path) -> float:
    """Roughly how long `build_views` needs on all the cores for what is not cached, downloads aside."""
    jobs = [(pixel_encoder(kind, settings, cache), input.digests) for kind in pixel_views(settings).values()]
    if settings.text_view == "minilm" and "text" not in settings.views:
        from tagfix.encoders.pretrained import MiniLm

        jobs.append((MiniLm(settings.model_dir), tfidf.without_tag_lists(input.texts, input.tags)))
    return sum(
        encoding_seconds(
            encoder, len(uncached(names, encoder.store(cache).find(names))), names is input.digests
        )
        for encoder, names in jobs
    )


@dataclass
class _Builder:
    input: ViewInput
    settings: Settings
    cache: Path
    workers: Workers
    progress: Progress
    earlier: Mapping[str, np.ndarray] | None
    """What was fitted to the collection, if these are new images."""
    views: dict[str, View] = field(default_factory=dict)
    spaces: dict[str, str] = field(default_factory=dict)
    fitted: dict[str, np.ndarray] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    regions: Regions | None = None

    def add_supplied(self, name: str, file: Path) -> None:
        if not self._wanted(name):
            return
        paths, cache = self.input.paths, self.cache / f"supplied-{fingerprint(name)}"
        view, space, first_id = load_supplied(file, self.input.root, paths, cache, self.progress)
        if self.earlier is None and paths and not view.present.any():
            raise TagfixError(
                f"{file}: none of its ids, such as {first_id!r}, is an image of the collection: "
                f"use relative paths, such as {paths[0]!r}"
            )
        if self.earlier is None and (lacking := int((~view.present).sum())):
            example = paths[view.present.argmin()]
            self.progress.note(f"{file} lacks {lacking} of the {len(paths)} images, such as {example!r}")
        self._add(name, view, space)

    def add_pixels(self, name: str, kind: str) -> None:
        if not self._wanted(name):
            return
        digests, stage = self.input.digests, f"Encoding images ({kind})"
        encoder = self._sift() if kind == "sift" else pixel_encoder(kind, self.settings, self.cache)
        seen = np.where(self.input.samples.get(kind, True), np.array(digests, object), "").tolist()
        rows, failures = encode_missing(
            encoder, seen, self._file, stage, self.cache, self.workers, self.progress
        )
        view = encoder.store(self.cache).view(rows, self.progress)
        if kind == name_reader(self.settings) and view.present.any():
            self.regions = encoder.store(self.cache).regions(rows)
        if self.settings.scores and not view.present.any():
            self.progress.note("none of the images can be read, so their pixels are not learned from")
            return
        self.problems |= failures | {row: MISSING for row, digest in enumerate(digests) if not digest}
        if self.earlier is None and digests and not view.present.any():
            raise TagfixError(
                f"none of the {len(digests)} images can be read, and no --view image=FILE.npz replaces them; "
                f"{self._file(0)}: {self.problems[0]}"
            )
        self._add(name, view, encoder.space)

    def _file(self, row: int) -> Path:
        return self.input.root / self.input.paths[row]

    def _sift(self) -> Encoder:
        from tagfix.encoders import sift

        codebook = (self.earlier or {}).get(sift.FITTED_KEY, sift.stored_codebook(self.cache))
        if self.earlier is None and not codebook.any():
            files = {digest: self._file(row) for row, digest in enumerate(self.input.digests) if digest}
            codebook = sift.fit_codebook(files, self.cache, self.workers, self.progress)
        self.fitted[sift.FITTED_KEY] = codebook
        return sift.Sift(codebook)

    def add_text(self) -> None:
        if not self._wanted("text") or not any(self.input.texts):
            return
        self.progress.step("Reading the text")
        texts = tfidf.without_tag_lists(self.input.texts, self.input.tags)
        if self.earlier is None and (reason := tfidf.why_useless(texts)):
            self.progress.note(f"the text is not learned from, since {reason}")
        elif self.settings.text_view == "minilm":
            from tagfix.encoders.pretrained import MiniLm

            encoder = MiniLm(self.settings.model_dir)
            view, _ = encode_all(
                encoder, texts, texts.__getitem__, "Encoding text", self.cache, self.workers, self.progress
            )
            self._add("text", view, encoder.space)
        elif self.earlier is None:
            self._add_words(texts, tfidf.fit_vocabulary(texts))
        elif "text_words" in self.earlier:
            self._add_words(texts, tfidf.WordWeights(self.earlier["text_words"], self.earlier["text_idf"]))

    def _add_words(self, texts: list[str], vocabulary: tfidf.WordWeights) -> None:
        if not len(vocabulary.words):
            self.progress.note("the text is not learned from, since no word tells some images from others")
            return
        self.progress.step("Weighing the words")
        matrix = tfidf.tfidf(texts, vocabulary)
        self.fitted |= {"text_words": vocabulary.words, "text_idf": vocabulary.idf}
        space = f"tfidf {fingerprint(' '.join(vocabulary.words.tolist()))}"
        self._add("text", View(matrix, np.diff(matrix.indptr) > 0), space)

    def _wanted(self, name: str) -> bool:
        return self.earlier is None or name in self.earlier["view_names"]

    def _add(self, name: str, view: View, space: str) -> None:
        if not view.present.any():
            return
        if self.earlier is not None:
            learned = self.earlier["view_widths"][self.earlier["view_names"] == name][0]
            if learned != (width := view.features.shape[1]):
                raise TagfixError(
                    f"{self.settings.views.get(name, name)}: has {width} features an image, but {learned} "
                    f"were learned from as the view {name!r}: use the same encoder, or run again"
                )
        self.views[name], self.spaces[name] = view, space

    def finish(self) -> BuiltViews:
        names = sorted(self.views, key=lambda name: (name != "image", name != "text", name))
        self.fitted["view_names"] = np.array(names, str)
        self.fitted["view_widths"] = np.array(
            [self.views[name].features.shape[1] for name in names], np.int64
        )
        return BuiltViews(
            {name: self.views[name] for name in names},
            dict(self.earlier or self.fitted),
            fingerprint(*(f"{name}={self.spaces[name]}" for name in names)),
            [Problem(self.input.paths[row], message) for row, message in sorted(self.problems.items())],
            self.regions,
        )
