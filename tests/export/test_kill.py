import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "kill.py"


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded BLAS and numba")
def test_no_kill_or_full_disk_damages_a_file_or_loses_a_verdict():
    command = [sys.executable, SCRIPT, "--kills", "4", "--faults", "2", "--images", "60"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert ended.stdout.count("| killed | 4 |") == 6
