"""PyInstaller's recipe for all three systems. Run it through build.py."""

import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

HERE = Path(SPECPATH)
ICON = str(HERE.parent / "assets" / "icon.png")
LICENCES = HERE.parent / "build" / "licences"
sys.path.insert(0, str(HERE))
import notices

UNDER_THE_GPL = ["pillow_heif", "_pillow_heif", "readline", "_gdbm"]
UNUSED = ["tkinter", "setuptools", "pip", "PySide6.QtNetwork", "PySide6.QtTest", "pyqtgraph.opengl", "curses"]

analysis = Analysis(
    [str(HERE / "launcher.py")],
    # These import their parts by name, when they are first used.
    hiddenimports=[name for top in ("tagfix", "tagfix_app", "shellingham", "pi_heif") for name in collect_submodules(top)],
    datas=collect_data_files("tagfix") + collect_data_files("tagfix_app"),
    excludes=UNDER_THE_GPL + UNUSED,
    # numba keeps compiled code only for a function whose source file exists.
    module_collection_mode={"tagfix.model": "py", "tagfix.methods": "py", "tagfix.duplicates": "py"},
)
notices.refuse_gpl_codecs(name for name, _, _ in analysis.binaries)
notices.write(LICENCES, [source for _, source, _ in analysis.pure + analysis.binaries])

archive = PYZ(analysis.pure)


def program(name, console):
    icon = None if sys.platform == "linux" else ICON
    return EXE(archive, analysis.scripts, name=name, console=console, icon=icon, exclude_binaries=True, upx=False)


programs = [program("tagfix", console=True)]
if sys.platform != "linux":
    # The last one is what a double click on the macOS app starts.
    programs.append(program("tagfix-window", console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="tagfix", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        Tree(str(LICENCES), prefix="licences"),
        name="tagfix.app",
        icon=ICON,
        bundle_identifier="tagfix",
        version=version("tagfix"),
        info_plist={"CFBundleExecutable": "tagfix-window", "NSHighResolutionCapable": True},
    )
