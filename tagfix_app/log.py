"""The log file, which keeps the details of what went wrong."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_log_path

from tagfix_app.control_characters import spelled_out


class _TextOnlyFormatter(logging.Formatter):
    """People read the log in a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return spelled_out(super().format(record))


def log_path() -> Path:
    return user_log_path("tagfix", appauthor=False) / "tagfix.log"


def start_logging() -> None:
    """A log that cannot be written stops nothing."""
    handler: logging.Handler = logging.NullHandler()
    with suppress(OSError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            log_path(), maxBytes=1_000_000, backupCount=1, encoding="utf-8", errors="backslashreplace"
        )
    logging.raiseExceptions = False
    handler.setFormatter(_TextOnlyFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("tagfix_app").setLevel(logging.INFO)
    logging.captureWarnings(True)
