import shutil
from dataclasses import replace

import pytest

from sample_collection import make_sample


@pytest.fixture(scope="session")
def learned_sample(tmp_path_factory):
    sample = make_sample(tmp_path_factory.mktemp("learned"), count=240)
    with sample.open() as project:
        sample.learn(project)
    return sample


@pytest.fixture
def sample(learned_sample, tmp_path):
    """A collection with one iteration, for this test alone."""
    copy = replace(learned_sample, folder=shutil.copytree(learned_sample.folder, tmp_path / "photos"))
    copy.open(refresh=False).close()  # So that the window has no news of the project's copy.
    return copy


@pytest.fixture
def start(qtbot, tmp_path):
    """Starts a window, with settings that last for the test."""
    from PySide6.QtCore import QSettings

    from gui.driving import Driver

    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    running = []

    def started():
        while running:
            running.pop().close()
        running.append(Driver())
        return running[0]

    yield started
    for driver in running:
        driver.close()


@pytest.fixture
def user(start, sample):
    """At the By tag page of the sample."""
    user = start().open(sample.folder)
    user.press("Ctrl+2")
    return user


@pytest.fixture
def file_dialogs(monkeypatch):
    """Answers the system's file dialogs with the given path."""
    from PySide6.QtWidgets import QFileDialog

    def answer(path):
        for name, result in {
            "getExistingDirectory": str(path),
            "getOpenFileName": (str(path), ""),
            "getOpenFileNames": ([str(path)], ""),
            "getSaveFileName": (str(path), ""),
        }.items():
            monkeypatch.setattr(QFileDialog, name, lambda *_, result=result, **__: result)

    return answer
