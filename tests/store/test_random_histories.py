"""A short run of what `benchmarks/random_histories.py` plays for long."""

from hypothesis import HealthCheck, settings

from histories.machine import History

TestHistories = History.TestCase
TestHistories.settings = settings(
    max_examples=20,
    stateful_step_count=20,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
