"""The report's account of what was changed, by whom and how."""

import math
from collections import Counter

import numpy as np

from tagfix.audit.status import Status, decided
from tagfix.keys import holds, images_of, tag_span, tags_of
from tagfix.report.markup import Markup, grid, headlines, paragraphs, section, table
from tagfix.report.shown_names import FORMER, ShownNames
from tagfix.report.thumbnails import Thumbnails
from tagfix.store.log import Origin
from tagfix.store.state import State
from tagfix.store.tag_edits import edited_tags

ILLUSTRATED_TAGS = 30
EXAMPLES = 3
ORIGINS = {
    Origin.SEEN: "By eye, in review",
    Origin.AUDIT: "By eye, in an audit",
    Origin.BULK: "Unseen: accepted in bulk",
    Origin.RULE: "Unseen: by a rule",
    Origin.TWIN: "Unseen: from a duplicate",
}
EDITS = {"rename": "Renamed or merged", "delete": "Deleted"}


def before_and_after(state: State, status: Status) -> str:
    images, seen, unseen = state.catalog.images, status.seen, status.unseen
    evidence = state.catalog.evidence
    sides = [
        _counts(images.listed, evidence[images.listed[images_of(evidence)]]),
        _counts(images.listed & ~state.excluded, state.wanted[~state.excluded[images_of(state.wanted)]]),
    ]
    rows = ([name, *(f"{side[name]:,}" for side in sides)] for name in sides[0])
    figures = [
        (f"+{seen.added:,} −{seen.removed:,}", "tags changed by eye"),
        (f"+{unseen.added:,} −{unseen.removed:,}", "tags changed unseen"),
    ]
    for name in ("precision", "recall"):
        share = getattr(status.audit, name) if status.audit and not status.audit.outdated else None
        if share is None or math.isnan(share.estimate):
            figures.append(("Not measured", f"{name} of the present tags"))
        else:
            estimate, _, interval = share.in_percent.partition(" ")
            figures.append((estimate, f"{name}, audited {interval}"))
    note = "After is what an export to a new place writes."
    return headlines(*figures) + table("Before and after", note, ["", "Before", "After"], rows, 1)


def _counts(images: np.ndarray, keys: np.ndarray) -> dict[str, int]:
    return {
        "Images": int(images.sum()),
        "Images without a tag": int(images.sum()) - len(np.unique(images_of(keys))),
        "Different tags": len(np.unique(tags_of(keys))),
        "Tags on images": len(keys),
    }


def decisions(state: State, shown: ShownNames) -> str:
    counts = {name: decided(state, state.decided["origin"] == origin) for origin, name in ORIGINS.items()}
    rows = ([name, *(f"{count:,}" for count in own)] for name, own in counts.items() if any(own))
    edits = _edit_rows(state, shown)
    parts = grid(["How", "Added", "Removed", "Left as given"], rows, 1), grid(["Edit", "Tag", "To"], edits, 3)
    note = "Nobody looked at the unseen ones, so some of them are mistakes." if any(parts) else "None yet."
    return section("Decisions", paragraphs(note), *parts)


def _edit_rows(state: State, shown: ShownNames) -> list[list[str]]:
    """A name that is out of use is not shown, since a rename is also a way to take a person's name out."""
    edits, names, rows = [edit for edit in state.given.edits if edit.moves], state.tags.names, []
    tags = np.array([edit.new_tag if edit.action == "rename" else edit.tag for edit in edits], np.int64)
    today = edited_tags(tags, np.array([edit.position - 1 for edit in edits]), edits)
    for edit, tag in zip(edits, today.tolist(), strict=True):
        what = EDITS[edit.action] + ("" if edit.images is None else f" on {len(edit.images):,} images")
        if tag >= 0 and names[tag] in shown and edit.action == "rename":
            rows.append([what, shown.get(names[edit.tag], FORMER), names[tag]])
        else:
            rows.append([what, shown[names[edit.tag]], ""])
    counts = Counter(map(tuple, rows))
    return [[what, f"{tag} × {n:,}" if n > 1 else tag, new] for (what, tag, new), n in counts.items()]


def changes_by_tag(state: State, shown: ShownNames, thumbnails: Thumbnails | None) -> str:
    seen = np.ascontiguousarray(state.decided["key"][state.decided["seen"]])
    kinds = [
        keys[holds(seen, keys) == by_eye] for by_eye in (True, False) for keys in (state.added, state.removed)
    ]
    counts = np.array([np.bincount(tags_of(keys), minlength=len(state.tags.names)) for keys in kinds]).T
    tags = np.argsort(-counts.sum(axis=1), kind="stable")[: counts.any(axis=1).sum()]
    if not len(tags):
        return ""
    after, random = state.counts(), np.random.default_rng(0)

    def examples(keys: np.ndarray, tag: int, rank: int) -> str:
        images = images_of(keys[tag_span(keys, tag)])
        chosen = random.permutation(images[~state.excluded[images]])[: EXAMPLES * (rank < ILLUSTRATED_TAGS)]
        paths = [state.catalog.images.paths[image] for image in chosen]
        return Markup("".join(thumbnails(paths, state.tags.names[tag])) if thumbnails else "")

    rows = (
        [
            shown[state.tags.names[tag]],
            f"{after[tag] - counts[tag] @ (1, -1, 1, -1):,}",
            f"{after[tag]:,}",
            *(f"+{added:,} −{removed:,}" for added, removed in counts[tag].reshape(2, 2)),
            *(examples(keys, tag, rank) for keys in (state.added, state.removed) if thumbnails),
        ]
        for rank, tag in enumerate(tags.tolist())
    )
    heads = [
        "Tag",
        "Before",
        "After",
        "By eye",
        "Unseen",
        *(["Added to", "Removed from"] if thumbnails else []),
    ]
    note = "The most changed first." + (
        " The examples are drawn at random. A frame marks where the tag is seen most." if thumbnails else ""
    )
    return table("Changes by tag", note, heads, rows, 1)
