import operator
import os
import sys
import threading

import numpy as np  # noqa: F401 (loads the BLAS whose threads are counted)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tagfix.errors import TagfixError
from tagfix.workers import Workers

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's scheduler settings")


def library_threads(*_):
    """cvxpy's solver brings a BLAS that is built without threads."""
    return {each["num_threads"] for each in threadpool_info() if each.get("threading_layer") != "disabled"}


def test_results_keep_the_order_of_the_tasks():
    assert list(Workers(3).map(operator.add, 100, range(50))) == list(range(100, 150))


def test_leaving_early_starts_few_tasks_and_stops_the_threads():
    started = []
    results = Workers(2).map(list.append, started, range(1000))
    next(results)
    results.close()
    assert len(started) <= 5
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("tagfix")]


def test_a_task_s_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(Workers(2).map(operator.truediv, 1, [1, 0, 2]))


def test_limits_that_overlap_end_with_the_first_setting():
    with threadpool_limits(4):
        if library_threads() != {4}:
            pytest.skip("this BLAS has no threads to limit")
        workers = Workers(2)
        with workers.limit_cores():
            assert library_threads() == {2}
            first, second = (workers.map(library_threads, None, range(9)) for _ in range(2))
            assert next(first) == next(second) == {1}
            first.close()
            assert list(second) == [{1}] * 8
            assert library_threads() == {2}
        assert library_threads() == {4}


def test_jobs_must_be_positive():
    with pytest.raises(TagfixError, match="--jobs"):
        Workers(0)


@linux_only
def test_the_default_follows_the_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert Workers().jobs == 1
    finally:
        os.sched_setaffinity(0, allowed)


@linux_only
def test_only_the_workers_give_way_to_the_desktop():
    ours = os.nice(0)
    (theirs,) = Workers(1).map(os.getpriority, os.PRIO_PROCESS, [0])
    assert theirs > ours or theirs == 19
    assert os.nice(0) == ours
