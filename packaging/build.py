"""Builds the desktop bundle for this system into dist/. Needs only Python 3.11 or later."""

import os
import platform
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD, DIST = ROOT / "build", ROOT / "dist"
# GTK's theme alone would bring in the whole of GTK; the others serve screens with no desktop.
UNUSED_QT_PLUGINS = ("*/*qgtk3*", "*/*eglfs*", "generic/*", "platforms/*linuxfb*", "platforms/*vnc*")


def run(*command: object) -> None:
    subprocess.run([str(part) for part in command], cwd=ROOT, check=True)


def freeze() -> None:
    # An environment of its own keeps the extras out, above all pillow-heif, whose encoder is under the GPL.
    python = BUILD / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(BUILD / "venv", with_pip=True, symlinks=os.name != "nt")
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary", ".[bundle]")
    for plugins in (BUILD / "venv").glob("**/PySide6/**/plugins"):
        for plugin in [path for pattern in UNUSED_QT_PLUGINS for path in plugins.glob(pattern)]:
            plugin.unlink()
    options = ("--noconfirm", "--log-level", "WARN", "--workpath", BUILD, "--distpath", DIST)
    # With -P, tagfix comes from the wheel and not from the folder that this runs in.
    run(python, "-P", "-m", "PyInstaller", *options, ROOT / "packaging" / "tagfix.spec")


def pack() -> Path:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    name = str(DIST / f"tagfix-{version}-{system}-{platform.machine().lower()}")
    if system == "macos":
        # Python's archives would lose the links and attributes that the signature covers.
        run("ditto", "-c", "-k", "--keepParent", DIST / "tagfix.app", f"{name}.zip")
        return Path(f"{name}.zip")
    shutil.copytree(BUILD / "licences", DIST / "tagfix" / "licences")
    if system == "linux":
        shutil.copytree(ROOT / "packaging" / "linux", DIST / "tagfix", dirs_exist_ok=True)
        shutil.copy(ROOT / "assets" / "icon.svg", DIST / "tagfix" / "tagfix.svg")
    return Path(shutil.make_archive(name, "zip" if system == "windows" else "gztar", DIST, "tagfix"))


if __name__ == "__main__":
    freeze()
    archive = pack()
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB")
