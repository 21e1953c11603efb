"""Tags new images with what the last iteration learned."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tagfix.collection import Item, ReadOptions
from tagfix.encoders import BuiltViews, ViewInput, build_views, reads_pixels
from tagfix.errors import TagfixError, require_choice
from tagfix.formats import find_source, is_image, read_collection
from tagfix.learning.learned import Learned
from tagfix.learning.runner import Engine
from tagfix.model.contract import NewImages, Prediction
from tagfix.model.numerics import blocks
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.fingerprints import content_digest

BLOCK = 4096


@dataclass(frozen=True)
class PredictedTag:
    image: str
    tag: str
    probability: float
    """The chance that the image shows the tag."""
    views: Mapping[str, float]


def predict(
    engine: Engine,
    images: Path,
    views: Mapping[str, str],
    use: Sequence[str] | None,
    floor: float,
    progress: Progress,
) -> Iterator[PredictedTag]:
    state, iteration = engine.store.state, engine.store.last_iteration()
    root, items = _new_images(images, progress)
    learned = engine.live.wait_for(state, iteration, progress)
    setup, frame = learned.setup, learned.frame
    settings = replace(setup.settings, views={**setup.settings.views, **views})
    fitted = setup.built.fitted if learned.fits_features else iteration.arrays("fitted/")
    built = _encoded(engine, fitted, settings, root, items, progress)
    scores = setup.scores(root, [item.path for item in items], frame)
    for name in use or ():
        require_choice("view of the new images", name, [*built.views, *scores])
    new = NewImages(
        len(items),
        {name: view for name, view in built.views.items() if not use or name in use},
        None if use else built.regions,
        {name: each for name, each in scores.items() if not use or name in use},
    )
    if not (known := new.described).any():
        raise TagfixError(
            f"{images}: no image has a view that was learned; give features with --view NAME=FILE.npz"
        )
    tags = frame.tag_names
    for rows, predicted in _predictions(learned, engine, new, progress):
        found = np.argwhere((predicted.presence >= floor) & known[rows, None])
        for row, column in found[np.lexsort([-predicted.presence[tuple(found.T)], found[:, 0]])]:
            chances = {name: float(each[row, column]) for name, each in predicted.view_presence.items()}
            chances = {name: chance for name, chance in chances.items() if not np.isnan(chance)}
            yield PredictedTag(
                items[rows.start + row].path, tags[column], float(predicted.presence[row, column]), chances
            )


def _predictions(
    learned: Learned, engine: Engine, new: NewImages, progress: Progress
) -> Iterator[tuple[slice, Prediction]]:
    columns = np.arange(len(learned.frame.tag_ids))
    pairs = learned.pairs_of(columns)
    posterior = learned.posterior(engine.store.state).weighed(pairs, columns)
    for rows in blocks(new.count, BLOCK):
        progress.step("Predicting", rows.start, new.count)
        block = new.take(rows)
        yield rows, posterior.predict(pairs, block, learned.scorer.predict(block))


def _new_images(path: Path, progress: Progress) -> tuple[Path, list[Item]]:
    if path.is_file() and is_image(path.name):
        return path.parent, [Item(path.name, ())]
    collection = read_collection(find_source(path, ReadOptions()), progress)
    return collection.root, collection.items


def _encoded(
    engine: Engine,
    fitted: Mapping[str, np.ndarray],
    settings: Settings,
    root: Path,
    items: list[Item],
    progress: Progress,
) -> BuiltViews:
    paths = [item.path for item in items]
    digests = [""] * len(paths)
    if reads_pixels(settings):
        digests = [content_digest(root / p) for p in progress.track("Checking the images", paths, len(paths))]
    described = ViewInput(root, paths, digests, [item.text for item in items], [() for _ in items])
    built = build_views(described, settings, engine.store.cache, engine.workers, progress, fitted)
    for problem in built.problems:
        progress.note(str(problem))
    return built
