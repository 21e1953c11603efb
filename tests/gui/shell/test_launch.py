import gc
import subprocess
import sys
import time

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import tagfix
from tagfix_app.gui import launch
from tagfix_app.gui.shell.window import Window
from tagfix_app.log import log_path

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")


@on_linux
def test_a_missing_display_is_a_message(monkeypatch):
    for variable in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(tagfix.TagfixError, match="no display"):
        launch.open_window()


@on_linux
def test_a_missing_system_library_names_the_packages(monkeypatch):
    def missing(_):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setattr("ctypes.CDLL", missing)
    with pytest.raises(tagfix.TagfixError, match=r"libxcb-cursor\.so\.0.*apt install.*libxcb-cursor0"):
        launch.open_window()


def test_an_unexpected_error_is_shown_and_logged_and_loses_no_verdict(start, sample, caplog):
    shown, deadline = [], time.monotonic() + 60

    def act():
        [window] = [
            each for each in QApplication.topLevelWidgets() if type(each) is Window and each.isVisible()
        ]
        if (message := QApplication.activeModalWidget()) or time.monotonic() > deadline:
            shown.append(message and message.text.text())
            timer.stop()
            QApplication.exit(0)
        elif window.workspace and not window.workspace.controller.session.reviewed:
            window.perform("by_tag")
            window.perform("accept")
            raise ZeroDivisionError("a planted fault")

    timer = QTimer(interval=20)
    timer.timeout.connect(act)
    timer.start()
    assert launch.open_window(sample.folder, jobs=1) == 0
    assert "a planted fault" in shown[0]
    assert str(log_path()) in shown[0]
    assert "a planted fault" in caplog.text
    assert gc.isenabled()
    with sample.open() as project:
        assert len(project.history.verdicts()) == 1


def test_the_start_page_waits_for_no_heavy_library():
    code = "import sys, tagfix_app.gui.shell.application; print({'numpy', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
