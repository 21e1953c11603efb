"""Says when other settings would suit a collection better."""

from dataclasses import replace

from tagfix.encoders import cost_in_words, name_reader, reads_pixels
from tagfix.learning.default_views import LATE_VIEW, with_late_view
from tagfix.learning.features import Features
from tagfix.learning.frame import Frame
from tagfix.methods.colabeling.advice import advise
from tagfix.settings import Settings
from tagfix.store.state import State

SMALL_IMAGES = 1000
"""Up to here, the names of the tags add much to their few examples, whatever the other features."""


def settings_advice(state: State, settings: Settings, features: Features) -> str | None:
    frame = Frame(state)
    said = [advise(frame.given, frame.albums("folder"), settings)]
    if settings.method == "mitl" and not name_reader(settings):
        if (state.counts()[frame.tag_ids] == 0).any():
            said.append(
                f"A tag that no image has needs some examples, or else {_offer(state, settings, features)}."
            )
        elif reads_pixels(settings) or len(frame.image_ids) <= SMALL_IMAGES:
            said.append(f"More errors are found with {_offer(state, settings, features)}.")
    return " ".join(filter(None, said)) or None


def _offer(state: State, settings: Settings, features: Features) -> str:
    alone = replace(settings, image_views=(LATE_VIEW,), views={}, text_view="none")
    flags = " ".join(f"--image-view {kind}" for kind in with_late_view(settings).image_views)
    cost = cost_in_words(features.estimate_seconds(state, alone), alone)
    return f"SigLIP 2, which looks inside the pictures and reads the tags' names ({flags}; {cost}, once)"
