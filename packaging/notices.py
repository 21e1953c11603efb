"""Gathers the licence of everything in the bundle, and stops the build if one cannot be found."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

TEXTS = Path(__file__).with_name("licences")
NOTICE_NAME = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)
GPL_CODECS = re.compile(r"x26[45]|xvid", re.IGNORECASE)
WHEELS_WITHOUT_TEXT = {
    "flatbuffers": ["Apache-2.0.txt"],
    "pyside6_essentials": ["LGPL-3.txt", "GPL-3.txt"],
    "shiboken6": ["LGPL-3.txt", "GPL-3.txt"],
    "tokenizers": ["Apache-2.0.txt"],
}


def refuse_gpl_codecs(libraries: Iterable[str]) -> None:
    if found := [name for name in libraries if GPL_CODECS.search(Path(name).name)]:
        sys.exit(f"{', '.join(found)}: a codec under the GPL must not be in the bundle; delete build/venv")


def write(folder: Path, sources: Iterable[str]) -> None:
    """`sources` are the bundled modules and libraries, where they lie on this machine."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(TEXTS, folder)
    unclaimed = {Path(source) for source in sources if source and Path(source).is_absolute()}
    _copy(_python_licence(), folder / f"Python-{platform.python_version()}")
    for wheel in distributions():
        files = {Path(str(file.locate())) for file in wheel.files or ()}
        if files & unclaimed and wheel.name != "tagfix":
            _copy(_wheel_notices(wheel, files), folder / f"{wheel.name}-{wheel.version}")
        unclaimed -= files
    if sys.platform == "linux":
        ours = (sys.prefix, sysconfig.get_path("stdlib"))
        system = [
            path for path in unclaimed if not str(path).startswith(ours) and "libpython" not in path.name
        ]
        _copy_system_notices(system, folder / "system")


def _python_licence() -> list[Path]:
    found = [Path(place, "LICENSE.txt") for place in (sysconfig.get_path("stdlib"), sys.base_prefix)]
    return [path for path in found if path.exists()]


def _wheel_notices(wheel: Distribution, files: set[Path]) -> list[Path]:
    found = [
        path
        for path in sorted(files)
        if (NOTICE_NAME.search(path.name) or {"licenses", "sboms"} & set(path.parts[-3:]))
        and path.suffix not in (".py", ".pyc")
    ]
    return found + [
        TEXTS / name for name in WHEELS_WITHOUT_TEXT.get(wheel.name.lower().replace("-", "_"), ())
    ]


def _copy_system_notices(libraries: list[Path], folder: Path) -> None:
    """Debian's and Ubuntu's copyright files, and the common texts that they refer to."""
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    owners = subprocess.check_output(
        ["dpkg", "--search", *(f"*/{p.resolve().name}" for p in libraries)], text=True
    )
    packages = {line.split(":")[0] for line in owners.splitlines() if not line.startswith("diversion")}
    listing = ["dpkg-query", "--show", "--showformat", "${Package} ${Version}\n", *packages]
    for line in subprocess.check_output(listing, text=True).splitlines():
        package, version = line.split()
        _copy([Path("/usr/share/doc", package, "copyright")], folder / f"{package}_{version}")


def _copy(notices: list[Path], folder: Path) -> None:
    if not notices:
        sys.exit(f"{folder.name} comes with no licence text: add one to {TEXTS}, and name it in notices.py")
    folder.mkdir(parents=True, exist_ok=True)
    for number, notice in enumerate(notices):
        taken = (folder / notice.name).exists()
        shutil.copy(notice, folder / (f"{number}-{notice.name}" if taken else notice.name))
