"""Says when other settings would suit a collection better."""

from tagfix.learning.frame import Frame
from tagfix.methods.colabeling.advice import advise
from tagfix.settings import Settings
from tagfix.store.state import State

SMALL_IMAGES = 1000
"""Up to here, the names of the tags add much to their few examples."""
SIGLIP = "SigLIP, which reads the tags' names (--image-view dinov2 --image-view siglip; a download of 0.8 GB)"


def settings_advice(state: State, settings: Settings) -> str | None:
    frame = Frame(state)
    said = [advise(frame.given, frame.albums("folder"), settings)]
    if "siglip" not in settings.image_views and settings.method == "mitl":
        if (state.counts()[frame.tag_ids] == 0).any():
            said.append(f"A tag that no image has needs some examples, or else {SIGLIP}.")
        elif len(frame.image_ids) <= SMALL_IMAGES:
            said.append(f"On a collection this small, far more errors are found with {SIGLIP}.")
    return " ".join(filter(None, said)) or None
