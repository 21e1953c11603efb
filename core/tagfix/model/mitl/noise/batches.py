"""Hands the workers several tags at a time, for steps in which one tag takes a millisecond or two."""

from collections.abc import Callable, Sequence

from tagfix.progress import Progress
from tagfix.workers import Result, Shared, Task, Workers

TAGS_A_TASK = 8


def in_batches(
    stage: str,
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tags: Sequence[Task],
    workers: Workers,
    progress: Progress,
) -> list[Result]:
    tasks = [tags[start : start + TAGS_A_TASK] for start in range(0, len(tags), TAGS_A_TASK)]
    groups = progress.track(stage, workers.map(_run_batch, (function, shared), tasks), len(tasks))
    return [result for group in groups for result in group]


def _run_batch(shared: tuple[Callable[[Shared, Task], Result], Shared], tags: Sequence[Task]) -> list[Result]:
    function, common = shared
    return [function(common, tag) for tag in tags]
