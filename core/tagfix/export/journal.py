"""Carries out a plan wholly or not at all, and takes an in-place export back."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, takewhile
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.export.backup import Backup, Entry
from tagfix.export.swaps import Swap, apply, checked_content, current_digest, in_batches
from tagfix.export.unfinished import Unfinished
from tagfix.files import flush_folders, real_path, remove_strays, replacing, writing
from tagfix.formats import FileWrite, WritePlan, digest_of
from tagfix.progress import Progress


def write_new(plan: WritePlan, progress: Progress, out: Path | None = None) -> None:
    """Write files that do not exist yet. After an error or Cancel, nothing of them is left.

    What a killed export to `out` has left is removed first.
    """
    unfinished = Unfinished(out, [file.path for file in plan.files]) if out and len(plan.files) > 1 else None
    if unfinished:
        unfinished.clear()
    for file in plan.files:
        checked_content(file.path, None)
    created: list[Path] = []
    written: list[Path] = []
    try:
        for folder in dict.fromkeys(file.path.parent for file in plan.files):
            with writing(folder):
                for missing in reversed(list(takewhile(_is_missing, [folder, *folder.parents]))):
                    missing.mkdir(exist_ok=True)
                    created.append(missing)
        remove_strays(file.path for file in plan.files)
        files = progress.track("Writing", plan.files, len(plan.files))
        for is_large, some in groupby(files, lambda file: bool(file.stream)):
            if is_large:
                written += (_streamed(file, unfinished) for file in some)
                continue
            for batch in in_batches(Swap(file.path, None, file.render()) for file in some):
                if unfinished:
                    unfinished.record({swap.path: digest_of(swap.content) for swap in batch})
                apply(batch, written)
        flush_folders(written + created)
        if unfinished:
            unfinished.finish()
    except BaseException:
        written += [unfinished.path] if unfinished else []
        for remove in [path.unlink for path in written] + [folder.rmdir for folder in reversed(created)]:
            with suppress(OSError):
                remove()
        raise


def _streamed(file: FileWrite, unfinished: Unfinished | None) -> Path:
    assert file.stream
    with writing(file.path), replacing(file.path) as out:
        file.stream(out)
        out.flush()
        if unfinished:
            unfinished.record({file.path: current_digest(Path(out.name))})
        checked_content(file.path, None)
    return file.path


def write_in_place(plan: WritePlan, root: Path, backup: Path, progress: Progress) -> None:
    """Back up, then replace, files within `root`. After an error or Cancel, they are as they were."""
    store = Backup(root, backup)
    if store.exists():
        raise TagfixError(f"{backup}: holds the backup of another export; move it away")
    files = _located(plan.files, store.root)
    written: list[Path] = []
    try:
        backed_up = progress.track("Backing up", files, len(files))
        store.create(checked_content(file.path, file.digest) for file in backed_up)
        remove_strays(file.path for file in files)
        for batch in in_batches(_changes(progress.track("Writing", files, len(files)))):
            store.record(map(_entry, batch))
            apply(batch, written)
    except BaseException as error:
        try:
            _, changed = restore(root, backup, Progress())
        except TagfixError as failure:
            cause = error if isinstance(error, TagfixError) else failure
            raise TagfixError(f"{cause}; then run `tagfix restore`, as the export is half done") from error
        if set(changed).isdisjoint(written):
            store.discard()
        raise
    flush_folders(written)


def has_written(root: Path, backup: Path) -> bool:
    """Whether any file still holds what this export wrote."""
    return any(current_digest(entry.path) == entry.after for entry in Backup(root, backup).entries())


def restore(
    root: Path, backup: Path, progress: Progress, follow: Callable[[Path], Path | None] = Path
) -> tuple[list[Path], list[Path]]:
    """Return the files put back, and those left alone because another program has changed them.

    A file that cannot be written does not stop the others; it is named in an error at the end.
    `follow` says where a file has moved to.
    """
    store = Backup(root, backup)
    entries = store.entries()
    if entries and not root.is_dir():
        raise TagfixError(f"{root}: no such folder; connect its drive, then restore again")
    remove_strays(entry.path for entry in entries)
    ours, changed = [], []
    for entry in progress.track("Comparing", entries, len(entries)):
        followed = follow(entry.path)
        digest = current_digest(path := followed or entry.path)
        if followed and digest == entry.after and real_path(path).is_relative_to(store.root):
            ours.append(entry._replace(path=real_path(path)))
        elif digest != entry.before:
            changed.append(path)
    restored: list[Path] = []
    failures = _put_back(ours, store, restored, progress) if ours else []
    flush_folders(restored)
    if failures:
        raise failures[0]
    return restored, changed


def _put_back(entries: list[Entry], store: Backup, done: list[Path], progress: Progress) -> list[TagfixError]:
    failures = []
    for entry in entries:
        if entry.before is None:
            try:
                checked_content(entry.path, entry.after)
                with writing(entry.path):
                    entry.path.unlink()
                done.append(entry.path)
            except TagfixError as error:
                failures.append(error)
    swaps = (
        Swap(entry.path, entry.after, original, entry.modified)
        for entry, original in store.originals(entries)
    )
    for batch in in_batches(progress.track("Restoring", swaps, len(entries) - len(done))):
        start = len(done)
        with suppress(TagfixError):
            apply(batch, done)
        # One at a time, the rest gets past a file that is refused, and needs the least free space.
        for swap in batch[len(done) - start :]:
            try:
                apply([swap], done)
            except TagfixError as error:
                failures.append(error)
    return failures


def _located(files: Sequence[FileWrite], root: Path) -> list[FileWrite]:
    """The files with their links followed, each of them in a writable folder within the root."""
    located: dict[Path, FileWrite] = {}
    for file in files:
        path = real_path(file.path)
        if not path.is_relative_to(root):
            raise TagfixError(f"{file.path}: leads outside {root}, to {path}; export to another place")
        if path in located:
            raise TagfixError(f"{file.path}: two images reach it through a link; give each its own file")
        located[path] = replace(file, path=path)
    for folder in {path.parent for path in located}:
        if not os.access(folder, os.W_OK):
            raise TagfixError(f"{folder}: is read-only; make it writable, or export to another place")
    return list(located.values())


def _changes(files: Iterable[FileWrite]) -> Iterator[Swap]:
    for file in files:
        content = file.render()
        if digest_of(content) != file.digest:
            yield Swap(file.path, file.digest, content)


def _entry(swap: Swap) -> Entry:
    modified = None
    with suppress(OSError):
        modified = swap.path.stat().st_mtime_ns
    return Entry(swap.path, swap.expected, digest_of(swap.content), modified)


def _is_missing(path: Path) -> bool:
    return not path.exists()
