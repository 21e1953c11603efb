"""Removes the captions that were replaced from the project's database, for good."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tagfix.formats import word_hash, words_of
from tagfix.store.arrangement import CAPTION, FORMER_CAPTION, decided_captions
from tagfix.store.database import Database, to_blob
from tagfix.store.decisions import Decision, reads
from tagfix.store.log import load_log
from tagfix.store.state import State, initial_state
from tagfix.store.store import Store
from tagfix.wording import counted

SCRUBBED = "scrubbed words"
"""The value holds, for each of its images, the `word_hash` of each word that its caption has lost. By these,
an export still keeps those words out of the files that it copies."""


@reads(SCRUBBED)
def scrubbed_words(decisions: Sequence[Decision]) -> dict[int, set[int]]:
    hashes = defaultdict(set)
    for decision in decisions:
        for image, own in zip(decision.images.tolist(), decision.value, strict=True):
            hashes[image].update(own)
    return hashes


def lost_words(state: State) -> dict[int, set[str]]:
    """The words that each edited caption had in its file, and no longer has."""
    former = [(image, state.catalog.images.texts[image]) for image in decided_captions(state)]
    for decision in state.decisions.of(FORMER_CAPTION):
        former += zip(decision.images.tolist(), decision.value, strict=True)
    lost = defaultdict(set)
    for image, text in former:
        lost[image].update(set(words_of(text)) - set(words_of(state.text(image))))
    return lost


def scrub_captions(store: Store) -> None:
    """Only the captions that wait for an export stay. The other caption edits can no longer be undone."""
    database = store.database
    with store.transaction():
        state = store.state
        in_files = state.catalog.images.texts
        waiting = {image: text for image, text in decided_captions(state).items() if text != in_files[image]}
        if lost := lost_words(state):
            hashes = [sorted(map(word_hash, words)) for words in lost.values()]
            scrubbed = Decision(SCRUBBED, images=np.array(list(lost)), value=hashes)
            store.append("Captions scrubbed", kind="notice", decisions=[scrubbed])
        captions = [d for d in state.log.decisions if d.kind in (CAPTION, FORMER_CAPTION) and len(d.images)]
        log = store.state.log
        for decision in captions:
            in_force = decision.batch not in log.inactive
            if not _keep_only(database, decision, waiting if in_force else {}, state.log.heirs):
                log = log.append(database, "Captions scrubbed", kind="revert", target=decision.batch)
        store.state = initial_state(state.catalog, load_log(database), state.tags)
    database.vacuum()


def _keep_only(
    database: Database, decision: Decision, waiting: dict[int, str], heirs: dict[int, int]
) -> bool:
    """Say whether any of its captions is left."""
    captions = zip(decision.images.tolist(), decision.value, strict=True)
    kept = {image: text for image, text in captions if waiting.get(heirs.get(image, image)) == text}
    row = to_blob(np.array(list(kept))), json.dumps(list(kept.values())), decision.position
    database.write("UPDATE decisions SET images = ?, json = ? WHERE position = ?", [row])
    # The label of a replacement quotes the text, and so do those of its undo and redo.
    label = f"Edit the caption of {counted(len(kept), 'image')}"
    database.write("UPDATE batches SET label = ?1 WHERE id = ?2 OR target = ?2", [(label, decision.batch)])
    return bool(kept)
