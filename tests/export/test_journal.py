import errno
import hashlib
import os
import shutil
import sys
from pathlib import Path

import pytest

from tagfix.errors import Cancelled, TagfixError
from tagfix.export import swaps
from tagfix.export.journal import has_written, restore, write_in_place, write_new
from tagfix.files import replace_file
from tagfix.formats import FileWrite, WritePlan
from tagfix.progress import Progress

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and permissions")
NAMES = ["a.txt", "b.txt", "sub/çé 犬.txt", "sub/d.txt", "e.txt"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(swaps, "BATCH_FILES", 2)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "photos" / "sub").mkdir(parents=True)
    for number, name in enumerate(NAMES):
        (tmp_path / "photos" / name).write_bytes(b"\xef\xbb\xbfdog, %d\r\n" % (number // 2))
    return (tmp_path / "photos").resolve()


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "project" / "backups" / "1"


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def edit(path, render=lambda: b"cat\n"):
    return FileWrite(path, render, hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None)


def plan_for(root, last=lambda: b"cat\n"):
    return WritePlan(
        [*(edit(root / name) for name in ["new.txt", *NAMES[:-1]]), edit(root / NAMES[-1], last)]
    )


def fail_to_replace(monkeypatch, refused):
    rename = Path.replace

    def replace(source, target):
        if refused(target):
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", replace)


@posix_only
def test_replacing_keeps_the_link_the_permissions_and_the_owner(tmp_path):
    target, link = tmp_path / ("x" * 250), tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(0o640)
    os.utime(target, (0, 0))
    if os.geteuid() == 0:
        os.chown(target, 1234, 5678)
    before = target.stat()
    link.symlink_to(target)
    replace_file(link, b"new")
    after = target.stat()
    assert link.is_symlink() and contents(tmp_path) == {"link": b"new", target.name: b"new"}
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 0


def test_a_failed_replacement_leaves_the_old_file_and_no_other(root, monkeypatch):
    before = contents(root)
    fail_to_replace(monkeypatch, lambda target: True)
    with pytest.raises(TagfixError, match=r"a\.txt: cannot be written \(No space"):
        replace_file(root / "a.txt", b"new")
    assert contents(root) == before


def test_new_files_get_their_folders(tmp_path):
    write_new(WritePlan([edit(tmp_path / "out" / name) for name in NAMES]), Progress())
    assert contents(tmp_path / "out") == dict.fromkeys(NAMES, b"cat\n")


def test_one_existing_file_refuses_all_new_ones(root):
    before = contents(root)
    with pytest.raises(TagfixError, match=r"e\.txt: exists already"):
        write_new(WritePlan([edit(root / "x" / "y.txt"), FileWrite(root / "e.txt", bytes)]), Progress())
    assert contents(root) == before and not (root / "x").exists()


def test_a_failed_new_export_leaves_nothing(tmp_path, monkeypatch):
    fail_to_replace(monkeypatch, lambda target: target.name == "e.txt")
    with pytest.raises(TagfixError, match=r"e\.txt"):
        write_new(WritePlan([edit(tmp_path / "out" / name) for name in NAMES]), Progress())
    assert not (tmp_path / "out").exists()


def test_restore_brings_back_the_bytes_of_a_moved_collection_once(root, backup):
    before = contents(root)
    write_in_place(plan_for(root), root, backup, Progress())
    assert contents(root) == dict.fromkeys([*NAMES, "new.txt"], b"cat\n")
    moved = root.rename(root.with_name("moved"))
    assert has_written(moved, backup)
    restored, changed = restore(moved, backup, Progress())
    assert (len(restored), changed, contents(moved)) == (6, [], before)
    assert not has_written(moved, backup)
    assert restore(moved, backup, Progress()) == ([], [])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b"theirs"), "another program"),
        (Path.unlink, "another program"),
        (lambda path: path.chmod(0o444), "read-only"),
    ],
)
@pytest.mark.parametrize("at_the_last_moment", [False, True])
def test_a_changed_or_read_only_file_stops_the_whole_export(root, backup, spoil, message, at_the_last_moment):
    copy = shutil.copytree(root, root.with_name("expected"))
    spoil(copy / "e.txt")
    plan = plan_for(root, lambda: (spoil(root / "e.txt"), b"cat\n")[1])
    if not at_the_last_moment:
        spoil(root / "e.txt")
    with pytest.raises(TagfixError, match=rf"e\.txt.*{message}"):
        write_in_place(plan, root, backup, Progress())
    assert contents(root) == contents(copy)
    assert not has_written(root, backup) and not contents(backup)


def test_cancel_takes_back_what_was_written(root, backup):
    before = contents(root)
    progress = Progress(lambda stage, done, total: (stage, done) == ("Writing", 4) and progress.cancel())
    with pytest.raises(Cancelled):
        write_in_place(plan_for(root), root, backup, progress)
    assert contents(root) == before


def test_an_export_that_cannot_be_taken_back_names_restore(root, backup, monkeypatch):
    before = contents(root)
    with monkeypatch.context() as patch, pytest.raises(TagfixError, match="tagfix restore"):
        plan = plan_for(root, lambda: fail_to_replace(patch, lambda target: True) or b"cat\n")
        write_in_place(plan, root, backup, Progress())
    assert has_written(root, backup)
    restore(root, backup, Progress())
    assert contents(root) == before


def test_restore_leaves_other_programs_changes(root, backup):
    before = contents(root)
    write_in_place(plan_for(root), root, backup, Progress())
    for name in ("new.txt", "a.txt"):
        (root / name).write_bytes(b"theirs")
    (root / "b.txt").unlink()
    del before["b.txt"]
    _, changed = restore(root, backup, Progress())
    assert changed == [root / "new.txt", root / "a.txt", root / "b.txt"]
    assert contents(root) == before | {"new.txt": b"theirs", "a.txt": b"theirs"}


def test_restore_gets_past_a_file_that_it_cannot_write(root, backup):
    before = contents(root)
    write_in_place(plan_for(root), root, backup, Progress())
    (root / "a.txt").chmod(0o444)
    with pytest.raises(TagfixError, match=r"a\.txt: is read-only"):
        restore(root, backup, Progress())
    assert contents(root) == before | {"a.txt": b"cat\n"}
    (root / "a.txt").chmod(0o644)
    assert restore(root, backup, Progress()) == ([root / "a.txt"], [])


@posix_only
def test_a_link_never_leads_the_export_outside(root, backup, tmp_path):
    (tmp_path / "outside.txt").write_bytes(b"private")
    (root / "link.txt").symlink_to(tmp_path / "outside.txt")
    for path in (root / "link.txt", root / ".." / "outside.txt"):
        with pytest.raises(TagfixError, match="leads outside"):
            write_in_place(WritePlan([edit(path)]), root, backup, Progress())
    assert (tmp_path / "outside.txt").read_bytes() == b"private"


def test_a_journal_of_version_1_with_a_torn_last_line_restores(root, backup):
    old, new = (hashlib.sha256(content).hexdigest() for content in (b"old", b"new"))
    (root / "a.txt").write_bytes(b"new")
    (backup / "zipped").mkdir(parents=True)
    (backup / "zipped" / old).write_bytes(b"old")
    shutil.make_archive(backup / "originals", "zip", backup / "zipped")
    (backup / "journal.jsonl").write_text(
        f'{{"version": 1}}\n{{"path": "a.txt", "before": "{old}", "after": "{new}"}}\n{{"path": "b.t'
    )
    assert restore(root, backup, Progress()) == ([root / "a.txt"], [])
    assert (root / "a.txt").read_bytes() == b"old"


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("journal.jsonl", lambda data: data.replace(b'"version": 1', b'"version": 2'), "newer tagfix"),
        ("journal.jsonl", lambda data: b"", "damaged"),
        ("originals.zip", lambda data: data.replace(b"dog", b"dig"), "damaged"),
    ],
)
def test_a_damaged_or_newer_backup_is_refused(root, backup, name, spoil, message):
    write_in_place(WritePlan([edit(root / "a.txt")]), root, backup, Progress())
    (backup / name).write_bytes(spoil((backup / name).read_bytes()))
    with pytest.raises(TagfixError, match=message):
        restore(root, backup, Progress())
    assert (root / "a.txt").read_bytes() == b"cat\n"
