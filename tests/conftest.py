"""Keeps every test away from the user's folders and screen, and fails one that leaves a thread behind.

The collections that several features test with are here too.
"""

import gc
import json
import os
import shutil
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from PIL import Image

import tagfix
from harbour import Harbour
from sample_collection import make_sample

# Threads that Qt owns, and those that a library starts once for the whole process.
LASTING_THREADS = ("Dummy", "Dask-Offload", "Profile", "tqdm")

user_folders = tempfile.TemporaryDirectory(prefix="tagfix-tests-", ignore_cleanup_errors=True)
# Downloaded models stay within reach. numba's cache lies beside the source, so it is kept too.
os.environ.setdefault(
    "HF_HOME", str(Path(os.getenv("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface"))
)
for variable in (
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
    *("WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"),
    *(["HOME"] if sys.platform == "darwin" else []),
):
    os.environ[variable] = str(Path(user_folders.name, variable.lower()))
os.environ["TAGFIX_PROJECTS"] = str(Path(user_folders.name, "projects"))
os.environ["QT_QPA_PLATFORM"] = "offscreen"


class WithoutQt:
    """Skips whatever fails because Qt's system libraries are missing."""

    def __init__(self, error):
        self.error = str(error)
        self.reason = (
            f"Qt cannot load ({error}); on Debian or Ubuntu, run "
            "apt install libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxkbcommon0"
        )

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self):
        report = yield
        if report.failed and self.error in report.longreprtext:
            report.outcome, report.longrepr = "skipped", (report.fspath, 0, self.reason)
        return report

    pytest_runtest_makereport = pytest_make_collect_report

    def pytest_itemcollected(self, item):
        if {"qapp", "qtbot"} & set(item.fixturenames):
            item.add_marker(pytest.mark.skip(self.reason))


def pytest_addoption(pluginmanager):
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        pluginmanager.set_blocked("pytest-qt")
        pluginmanager.register(WithoutQt(error))


def pytest_unconfigure():
    user_folders.cleanup()


@pytest.fixture(autouse=True)
def quick_garbage_collection():
    """A full pass, as a window makes when it closes, need not look at all that earlier tests imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def no_leaked_thread():
    before = set(threading.enumerate())
    yield
    started = [t for t in set(threading.enumerate()) - before if not t.name.startswith(LASTING_THREADS)]
    for thread in started:
        thread.join(5)
    assert not [thread.name for thread in started if thread.is_alive()], "these threads are still running"


@pytest.fixture
def sample(tmp_path):
    return make_sample(tmp_path / "photos")


@pytest.fixture
def project(sample):
    with sample.open() as opened:
        yield opened


@pytest.fixture
def learned(sample, project):
    sample.learn(project)
    return project


@pytest.fixture
def collection(tmp_path):
    """Writes a collection from {path: tags} and {path: text}, and gives its folder."""

    def write(tags, texts=None):
        folder, rows = tmp_path / "photos", []
        for number, (name, own) in enumerate(tags.items()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (4, 4), (number % 256, number // 256, 0)).save(folder / name)
            rows.append({"file_name": name, "tags": own, "text": (texts or {}).get(name, "")})
        (folder / "metadata.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        return folder

    return write


@pytest.fixture
def opened(collection):
    with ExitStack() as projects:
        yield lambda *contents: projects.enter_context(tagfix.open(collection(*contents), jobs=1))


@pytest.fixture
def harbour(tmp_path):
    return Harbour(tmp_path)


@pytest.fixture
def learned_harbour(harbour):
    with harbour.open() as project:
        harbour.learn(project)
        yield project


@pytest.fixture(scope="session")
def cleaned_demo(tmp_path_factory):
    return tagfix.run_demo(tmp_path_factory.mktemp("demo")).folder


@pytest.fixture
def beside_the_demo(cleaned_demo, tmp_path, monkeypatch):
    shutil.copytree(cleaned_demo, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
