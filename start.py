"""Sets tagfix up in .venv beside this file, then runs it. Needs only Python 3.11 or later.

python start.py demo             run `tagfix demo`; any other tagfix command works too
python start.py test [OPTIONS]   run the tests; the options go to pytest
python start.py install EXTRAS   add extras, such as gpu or cluster
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "tagfix-installed.txt"


def install(*extras: str) -> None:
    """Does nothing if these extras are there, and neither pyproject.toml nor this folder has changed."""
    wanted = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    installed, *present = STAMP.read_text().split() if STAMP.exists() and PYTHON.exists() else [""]
    if installed == wanted and set(extras) <= set(present):
        return
    print(f"Installing tagfix in {VENV}; this takes a few minutes.", file=sys.stderr)
    if not installed:
        set_up(sys.executable, "-m", "venv", str(VENV))
    chosen = sorted({*extras, *present})
    # For an Intel Mac, the newest numba and ONNX Runtime have no wheels.
    pip = (str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--prefer-binary")
    set_up(*pip, "--editable", f".[{','.join(chosen)}]" if chosen else ".")
    if "gpu" in chosen and sys.platform != "darwin":
        # Both builds of ONNX Runtime fill one folder, and the last to be installed counts.
        set_up(*pip, "--force-reinstall", "--no-deps", "onnxruntime-gpu")
    STAMP.write_text(" ".join([wanted, *chosen]))


def set_up(*command: str) -> None:
    # Standard output belongs to tagfix: it may be on its way to a CSV file.
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The set-up failed. Put right what the lines above say, then run this command again.")


def run(program: str, arguments: "list[str]") -> None:
    command = [str(PYTHON.with_name(program)), *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    process = subprocess.Popen(command)
    try:
        sys.exit(process.wait())
    except KeyboardInterrupt:  # tagfix has received it too, and needs a moment to stop cleanly.
        sys.exit(process.wait())


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"tagfix needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["install"]:
        install(*arguments[1:])
    elif arguments[:1] == ["test"]:
        install("test")
        os.chdir(ROOT)
        run(PYTHON.name, ["-m", "pytest", *arguments[1:]])
    else:
        install()
        run("tagfix" + PYTHON.suffix, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
