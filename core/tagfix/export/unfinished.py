"""The list of what an export to a new place has written so far, so that a killed one blocks no other."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from tagfix.export.swaps import current_digest
from tagfix.files import flush, real_path, remove_strays, writing
from tagfix.formats import digest_of


class Unfinished:
    """A hidden file with a line `[path, SHA-256]` for each file, written before that file is."""

    def __init__(self, out: Path, files: Sequence[Path]) -> None:
        out = real_path(out)
        self._folder = out.parent if out in files else out
        self.path = self._folder / f".tagfix-unfinished-{digest_of(os.fsencode(out.name))[:8]}"

    def clear(self) -> None:
        """Remove the files of a killed export, unless something has changed them since."""
        if not self.path.is_file():
            return
        with writing(self.path):
            # A line with no end was cut short, before its file was written.
            lines = [json.loads(line) for line in self.path.read_bytes().split(b"\n")[:-1]]
            files = {real_path(self._folder / name): digest for name, digest in lines}
            files = {path: digest for path, digest in files.items() if path.is_relative_to(self._folder)}
            remove_strays(files)
            for path, digest in files.items():
                if current_digest(path) == digest:
                    path.unlink()
            self.path.unlink()

    def record(self, digests: Mapping[Path, str | None]) -> None:
        with writing(self.path), self.path.open("a", encoding="utf-8") as stream:
            for path, digest in digests.items():
                stream.write(json.dumps([os.path.relpath(path, self._folder), digest]) + "\n")
            flush(stream)

    def finish(self) -> None:
        with writing(self.path):
            self.path.unlink()
