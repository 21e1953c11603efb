"""The bundle's entry point."""

import os
import runpy
import sys

from platformdirs import user_cache_path

from tagfix_app.cli import main

# The bundle may be read-only, and on macOS a file written into it breaks its signature.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("tagfix", appauthor=False) / "compiled"))

if sys.platform == "linux":
    # The browser and the file manager that tagfix starts must not load the bundle's libraries.
    os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")

if sys.stderr is None:  # A Windows program without a console has no streams.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115, PTH123

# The map is laid out by a second process, which is this program again, and sets up its libraries anew.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
if sys.argv[1:3] == ["-m", "tagfix.likeness.tsne"]:
    del sys.argv[1:3]
    runpy.run_module("tagfix.likeness.tsne", run_name="__main__")
else:
    main()
