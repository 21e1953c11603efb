"""Which image encoders a project gets if the user chooses none.

It starts with DINOv2, which is quick. Up to a size, SigLIP 2 joins it after the first suggestions. The
stored settings name SigLIP 2 only once its features are there, so nothing else has to wait for them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tagfix import encoders
from tagfix.errors import TagfixError
from tagfix.settings import Settings
from tagfix.store.store import Store

LATE_VIEW = "siglip2"
MOST_IMAGES = 5_000
FACT = "default image views"


def with_default_view(store: Store, settings: Settings) -> Settings:
    """These settings, with SigLIP 2 if it is still to join them."""
    joins = (
        _has_default_views(store)
        and settings.method == "mitl"
        and not {"image", LATE_VIEW} & settings.views.keys()
        and not (settings.model_dir and not encoders.is_in_folder(LATE_VIEW, settings.model_dir))
    )
    return with_late_view(settings) if joins else settings


def with_late_view(settings: Settings) -> Settings:
    return replace(settings, image_views=(*settings.image_views, LATE_VIEW))


@contextmanager
def remembering(store: Store, settings: Settings, views_chosen: bool) -> Iterator[None]:
    """An interrupted run goes on with its settings, but settings that fail are not kept."""
    earlier = {name: store.database.fact(name) for name in ("settings", FACT)}
    store.database.set_fact(FACT, _has_default_views(store) and not views_chosen)
    store.settings = settings
    try:
        yield
    except TagfixError:
        for name, value in earlier.items():
            store.database.set_fact(name, value)
        raise


def _has_default_views(store: Store) -> bool:
    is_new = store.database.fact("settings") is None
    return (
        bool(is_new or store.database.fact(FACT)) and len(store.state.catalog.images.in_order) <= MOST_IMAGES
    )
