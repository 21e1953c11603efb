"""Plays seeded random histories beside the model in tests/histories.py, and exits 1 if any differs."""

import argparse
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from histories import History


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=10_000)
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0, help="that of the first history")
    parser.add_argument("--scratch", type=Path, help="a folder in memory saves the wait for the disk")
    options = parser.parse_args()
    played: Counter[str] = Counter()
    failed = []
    for seed in range(options.seed, options.seed + options.histories):
        with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
            history = History(Path(folder), seed)
            try:
                history.play(options.steps)
            except Exception:
                failed.append(seed)
                print(f"seed {seed}: {traceback.format_exc(-1)}", file=sys.stderr)
            played.update(history.played)
    print(", ".join(f"{name} {count:,}" for name, count in played.most_common()))
    print(f"{options.histories:,} histories, {time.process_time():.0f} CPU s; failed: {failed or 'none'}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
