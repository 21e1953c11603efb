import threading
import time

from PIL import Image
from PySide6.QtWidgets import QApplication

from tagfix import images
from tagfix_app.gui.widgets.tasks import Task
from tagfix_app.gui.widgets.thumbnails import Thumbnails


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
        QApplication.processEvents()


def test_the_result_of_overtaken_work_never_arrives(qapp):
    task, results, began, release = Task(), [], threading.Event(), threading.Event()
    task.start(lambda _: (began.set(), release.wait()), results.append)
    began.wait()
    task.start(lambda _: "latest", results.append)
    release.set()
    until(lambda: not task.busy)
    task.shutdown()
    assert results == ["latest"]


def test_thumbnails_are_decoded_elsewhere_into_a_bounded_cache(qapp, tmp_path, monkeypatch):
    threads, load = set(), images.load_image
    monkeypatch.setattr(images, "load_image", lambda *how: threads.add(threading.get_ident()) or load(*how))
    thumbnails = Thumbnails(tmp_path, cache_bytes=10**6)
    (tmp_path / "broken.jpg").write_bytes(b"no picture")
    for number in range(8):
        Image.new("RGB", (641, 481), (200, number, 0)).save(tmp_path / (name := f"{number}.png"))
        until(lambda name=name: thumbnails.get(name))
        assert thumbnails.get(name).toImage().pixelColor(9, 9).getRgb()[:3] == (200, number, 0)
        assert thumbnails.bytes_held <= 10**6
    until(lambda: thumbnails.get("broken.jpg") or thumbnails.problem("broken.jpg"))
    thumbnails.shutdown()
    assert "broken.jpg" in thumbnails.problem("broken.jpg")
    assert thumbnails.get("0.png") is None
    assert threading.get_ident() not in threads
