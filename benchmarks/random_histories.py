"""Plays seeded random histories beside the model in tests/histories, and prints the shortest that fails."""

import argparse
import sys
import time
from pathlib import Path

from hypothesis import HealthCheck, seed, settings
from hypothesis.stateful import run_state_machine_as_test

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from histories.machine import History


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=2000)
    parser.add_argument("--steps", type=int, default=30, help="the most in one history")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scratch", type=Path, help="a folder in memory saves the wait for the disk")
    options = parser.parse_args()
    History.scratch = options.scratch
    limits = settings(
        max_examples=options.histories,
        stateful_step_count=options.steps,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(options.seed)(History), settings=limits)
    print(", ".join(f"{name} {count:,}" for name, count in History.played.most_common()))
    print(f"No history failed, in {time.process_time():.0f} CPU s")


if __name__ == "__main__":
    main()
