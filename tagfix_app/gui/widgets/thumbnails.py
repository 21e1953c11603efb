"""Small pictures, decoded off the main thread into a bounded cache."""

import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QObject, QRect, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPainter, QPixmap

import tagfix
from tagfix_app.gui import theme

SIDE = 320
CACHE_BYTES = 160 * 2**20
FAILURE_BYTES = 2**12
MOST_WAITING = 160
THREADS = 2


def decode(file: Path, max_side: int | None) -> QImage:
    """Safe on any thread."""
    from tagfix.images import load_image  # The start page does not wait for Pillow and NumPy.

    picture = load_image(file, max_side)
    pixels = picture.tobytes()
    borrowed = QImage(pixels, picture.width, picture.height, 3 * picture.width, QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)


class Thumbnails(QObject):
    """Paths are relative to `root`. Ask while painting, repaint on `loaded`, and end with `shutdown`."""

    loaded = Signal(str)
    _decoded = Signal(str, object)

    def __init__(
        self, root: Path, parent: QObject | None = None, cache_bytes: int = CACHE_BYTES, side: int = SIDE
    ) -> None:
        super().__init__(parent)
        self.root = root
        self.bytes_held = 0
        self._cache_bytes = cache_bytes
        self._side = round(side * max((s.devicePixelRatio() for s in QGuiApplication.screens()), default=1))
        self._cache: OrderedDict[str, QPixmap | str] = OrderedDict()
        self._waiting: OrderedDict[str, None] = OrderedDict()
        self._decoding: set[str] = set()
        self._lock = threading.Lock()
        self._threads: ThreadPoolExecutor | None = ThreadPoolExecutor(THREADS, "tagfix-thumbnails")
        self._decoded.connect(self._keep, Qt.ConnectionType.QueuedConnection)

    def get(self, path: str) -> QPixmap | None:
        """None while it loads, and for an image that cannot be read."""
        if (found := self._cache.get(path)) is None:
            self._ask(path, urgent=True)
            return None
        self._cache.move_to_end(path)
        return None if isinstance(found, str) else found

    def prefetch(self, path: str) -> None:
        """Load it once those on screen are in."""
        if path not in self._cache:
            self._ask(path, urgent=False)

    def problem(self, path: str) -> str | None:
        """Why the image cannot be shown."""
        found = self._cache.get(path)
        return found if isinstance(found, str) else None

    def paint(self, painter: QPainter, box: QRect, path: str) -> None:
        """The whole picture, centred in the box, or a placeholder."""
        painter.save()
        if pixmap := self.get(path):
            fitted = QRect(
                box.topLeft(), pixmap.size().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            fitted.moveCenter(box.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(fitted, pixmap)
        else:
            painter.fillRect(box, theme.colors().well)
            if self.problem(path):
                painter.setPen(theme.colors().muted)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, "No picture")
        painter.restore()

    def clear(self) -> None:
        """Forget everything, since the files may have changed."""
        self._cache.clear()
        self.bytes_held = 0

    def shutdown(self) -> None:
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
            self._threads = None

    def _ask(self, path: str, urgent: bool) -> None:
        # The latest request is served first, and old ones lapse, so fast scrolling leaves no backlog.
        with self._lock:
            if path in self._decoding or not self._threads or (path in self._waiting and not urgent):
                return
            earlier = len(self._waiting)
            self._waiting[path] = None
            self._waiting.move_to_end(path, last=urgent)
            if len(self._waiting) > MOST_WAITING:
                self._waiting.popitem(last=False)
            if len(self._waiting) > earlier:
                self._threads.submit(self._decode_latest)

    def _decode_latest(self) -> None:
        with self._lock:
            path, _ = self._waiting.popitem()
            self._decoding.add(path)
        try:
            self._decoded.emit(path, decode(self.root / path, self._side))
        except tagfix.TagfixError as error:
            self._decoded.emit(path, str(error))

    def _keep(self, path: str, result: QImage | str) -> None:
        with self._lock:
            self._decoding.discard(path)
        self._cache[path] = kept = result if isinstance(result, str) else QPixmap.fromImage(result)
        self.bytes_held += _bytes(kept)
        while self.bytes_held > self._cache_bytes and len(self._cache) > 1:
            self.bytes_held -= _bytes(self._cache.popitem(last=False)[1])
        self.loaded.emit(path)


def _bytes(entry: QPixmap | str) -> int:
    return FAILURE_BYTES if isinstance(entry, str) else 4 * entry.width() * entry.height()
