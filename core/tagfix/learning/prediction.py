"""Tags new images with what the last iteration learned."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tagfix.collection import Item, ReadOptions
from tagfix.encoders import BuiltViews, ViewInput, build_views, reads_pixels
from tagfix.errors import TagfixError, require_choice
from tagfix.formats import find_source, is_image, read_collection
from tagfix.learning.outcomes import stored_model
from tagfix.learning.runner import Engine
from tagfix.methods import method_class
from tagfix.model.contract import NameEvidence, View
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.current_pairs import current_tag_ids
from tagfix.store.fingerprints import content_digest
from tagfix.store.iterations import StoredIteration

BLOCK = 2048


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
    store, state, iteration = engine.store, engine.store.state, engine.store.last_iteration()
    settings = store.resolved(iteration.summary.settings)
    settings = replace(settings, views={**settings.views, **views})
    root, items = _new_images(images, progress)
    built = _encoded(engine, iteration, settings, root, items, progress)
    for name in use or ():
        require_choice("view of the new images", name, list(built.views))
    chosen = {name: view for name, view in built.views.items() if not use or name in use}
    if not any(view.present.any() for view in chosen.values()):
        raise TagfixError(
            f"{images}: no image has a view that was learned; give features with --view NAME=FILE.npz"
        )
    tag_ids = current_tag_ids(iteration, state.given)
    tags = [state.tags.names[tag] for tag in np.where(tag_ids >= 0, tag_ids, iteration.tag_ids)]
    names = None if use else engine.features.names(state, built, tags, settings, progress)
    model, method = stored_model(iteration), method_class(settings.method)
    for start in range(0, len(items), BLOCK):
        progress.step("Predicting", start, len(items))
        rows = slice(start, start + BLOCK)
        block = {name: View(view.features[rows], view.present[rows]) for name, view in chosen.items()}
        predicted = method.predict(model, block, names and NameEvidence(names.images[rows], names.tags))
        known = np.any([view.present for view in block.values()], 0)
        found = np.argwhere((predicted.presence >= floor) & (tag_ids >= 0) & known[:, None])
        for row, column in found[np.lexsort([-predicted.presence[tuple(found.T)], found[:, 0]])]:
            chances = {name: float(each[row, column]) for name, each in predicted.view_presence.items()}
            chances = {name: chance for name, chance in chances.items() if not np.isnan(chance)}
            yield PredictedTag(
                items[start + row].path, tags[column], float(predicted.presence[row, column]), chances
            )


def _new_images(path: Path, progress: Progress) -> tuple[Path, list[Item]]:
    if path.is_file() and is_image(path.name):
        return path.parent, [Item(path.name, ())]
    collection = read_collection(find_source(path, ReadOptions()), progress)
    return collection.root, collection.items


def _encoded(
    engine: Engine,
    iteration: StoredIteration,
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
    built = build_views(
        described, settings, engine.store.cache, engine.workers, progress, iteration.arrays("fitted/")
    )
    for problem in built.problems:
        progress.note(str(problem))
    return built
