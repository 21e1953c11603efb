"""The list of doubtful pictures, and the user's answers to it."""

from dataclasses import dataclass, field, replace

import numpy as np

from tagfix.editing.browsing import ImageSet, image_ids
from tagfix.errors import TagfixError
from tagfix.keys import pair_keys
from tagfix.review.verdicts import login_name
from tagfix.store.decisions import ANOTHER_PICTURE, SAME_PICTURE
from tagfix.store.doubts import doubt_decision, open_doubts
from tagfix.store.log import Answer
from tagfix.store.looks import is_look
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.store.tag_edits import TagEdit, edited_tags
from tagfix.wording import counted


@dataclass(frozen=True)
class DoubtfulPicture:
    """A file that may hold a picture on which something was decided. The decisions wait for an answer."""

    image: str
    earlier: str
    """The path that that picture had, which may be the same."""
    thumbnail: bytes = field(repr=False)
    """A tiny image file of that picture; empty if none was kept."""


def list_doubts(store: Store) -> list[DoubtfulPicture]:
    """The files that may hold a picture on which something was decided, by path."""
    state, found = store.state, []
    for new, old in open_doubts(state).items():
        look, paths = store.fingerprints.look(old), state.catalog.images.paths
        found.append(DoubtfulPicture(paths[new], paths[old], look if is_look(look) else b""))
    return sorted(found, key=lambda each: each.image)


def answer_doubts(store: Store, images: ImageSet, same: bool) -> None:
    """Record whether these files hold the earlier pictures whose decisions wait."""
    with store.lock:
        state, ids = store.state, image_ids(store, images).tolist()
        doubts, paths = open_doubts(state), state.catalog.images.paths
        if certain := [image for image in ids if image not in doubts]:
            raise TagfixError(f"{paths[certain[0]]} is not in doubt; `tagfix doubts` lists those that are")
        if earlier := {image: doubts[image] for image in ids}:
            about = paths[ids[0]] if len(earlier) == 1 else counted(len(earlier), "image")
            store.append(
                f"{'The same' if same else 'Another'} picture: {about}",
                edits=_scoped_edits(state, earlier) if same else (),
                decisions=[doubt_decision(SAME_PICTURE if same else ANOTHER_PICTURE, earlier, login_name())],
            )


def _scoped_edits(state: State, earlier: dict[int, int]) -> list[TagEdit]:
    """The edits on only some images, made again: the new images' tags were read after them."""
    new, old = np.array(list(earlier.items())).T
    again = []
    for edit in state.given.edits:
        if edit.images is not None and (within := np.isin(old, edit.images)).any():
            tag, new_tag = edited_tags(np.array([edit.tag, edit.new_tag]), edit.position, state.given.edits)
            # A later verdict has outdated the edit.
            within &= state.answers(pair_keys(old, tag)) == Answer.RETRACTED
            if within.any() and tag not in (-1, new_tag):
                action = "delete" if new_tag < 0 else "rename"
                again.append(
                    replace(edit, action=action, tag=int(tag), new_tag=int(new_tag), images=new[within])
                )
    return again
