"""All that the project knows of its tags, as the arrays that the model takes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from tagfix.encoders import BuiltViews
from tagfix.keys import Links, find, holds, images_of, tags_of, without
from tagfix.learning.frame import Frame
from tagfix.model.contract import Annotations, Answers, Labels, Rules, Verdicts
from tagfix.rules.graph import rule_graph
from tagfix.store.decisions import asked_tags
from tagfix.store.log import Answer, Authority
from tagfix.store.state import State
from tagfix.vocabulary.synonyms import other_spellings

FILES = ""
"""The reviewer to whom the tags that the files call checked and absent are put down."""


def labels_of(frame: Frame, built: BuiltViews, bags: str | None) -> Labels:
    """Without the names and the user's scores, which `Features` adds."""
    labels = Labels(
        frame.given,
        annotations=_annotations(frame),
        bags=frame.albums(bags) if bags else None,
        asked=np.isin(frame.tag_ids, asked_tags(frame.state)),
        rules=_rules(frame, other_spellings(frame.state, built)),
    )
    return with_verdicts(labels, frame, frame.state)


def with_verdicts(labels: Labels, frame: Frame, state: State, until: float = np.inf) -> Labels:
    """The labels with the verdicts of another state, up to a position in the log."""
    decided, answers = (rows[rows["position"] <= until] for rows in (state.decided, counted_answers(state)))
    decided, answers = (rows[frame.inside(rows["key"])] for rows in (decided, answers))
    absent = without(frame.checked_absent, np.ascontiguousarray(decided["key"]))

    def with_absent(values: np.ndarray, default: bool | str) -> np.ndarray:
        return np.append(values, np.full(len(absent), default))

    return replace(
        labels,
        verdicts=Verdicts(
            *frame.cells(np.append(decided["key"], absent)),
            with_absent(decided["answer"] == Answer.YES, False),
            with_absent(decided["seen"], True),
        ),
        answers=Answers(
            *frame.cells(np.append(answers["key"], absent)),
            with_absent(answers["answer"] == Answer.YES, False),
            with_absent(answers["reviewer"].astype(str), FILES),
            with_absent(answers["authority"] == Authority.EDIT, False),
        ),
    )


def counted_answers(state: State) -> np.ndarray:
    """The `VERDICT` rows that teach: each seen yes and no, but of a settled pair only the last word."""
    rows = state.latest[state.latest["seen"] & (state.latest["answer"] <= Answer.YES)]
    final = rows["authority"] == Authority.FINAL
    return rows[final | ~holds(rows["key"][final], rows["key"])]


def _annotations(frame: Frame) -> Annotations | None:
    state, rows, tags = frame.state, [], []
    for each in state.catalog.annotations.values():
        images, keys = each.images[frame.row_of[each.images] >= 0], each.today(state.given.edits)
        keys = keys[frame.inside(keys)]
        cells = find(images, images_of(keys)), frame.column_of[tags_of(keys)]
        rows.append(frame.row_of[images])
        tags.append(sparse.csr_array((np.ones(len(keys), bool), cells), (len(images), len(frame.tag_ids))))
    if not sum(counts := list(map(len, rows))):
        return None
    return Annotations(
        np.concatenate(rows), np.repeat(np.arange(len(rows)), counts), sparse.vstack(tags, "csr")
    )


def _rules(frame: Frame, spellings: Sequence[tuple[int, int]]) -> Rules:
    graph, column_of = rule_graph(frame.state), frame.column_of.copy()
    others = np.union1d(graph.tags, np.array(spellings, np.int64))
    others = others[column_of[others] < 0]
    column_of[others] = len(frame.tag_ids) + np.arange(len(others))

    def in_columns(links: Iterable[tuple[int, int]]) -> Links:
        by_column: dict[int, list[int]] = {}
        for one, other in links:
            by_column.setdefault(column_of[one], []).append(column_of[other])
        return Links(by_column)

    ancestors, opposites, unwritten = (
        in_columns(zip(each.tags, each.others, strict=True))
        for each in (graph.ancestors, graph.opposites, graph.unwritten)
    )
    return Rules(ancestors, opposites, unwritten, in_columns(spellings))
