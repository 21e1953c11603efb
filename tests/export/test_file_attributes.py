import json
import os
import sys

import pytest

import tagfix
from sidecar_collection import make_sidecars

THEN = 1_400_000_000 * 10**9


@pytest.fixture
def project(tmp_path):
    make_sidecars(tmp_path / "photos", {"a": "dog, park", "b": "cat, park"})
    os.utime(tmp_path / "photos/a.txt", ns=(THEN, THEN))
    with tagfix.open(tmp_path / "photos") as project:
        project.vocabulary.rename("dog", "fox")
        yield project


def test_other_programs_see_an_export_by_its_date_and_restore_brings_the_old_one_back(project, tmp_path):
    project.export(in_place=True)
    assert (tmp_path / "photos/a.txt").stat().st_mtime_ns > THEN
    project.restore()
    assert (tmp_path / "photos/a.txt").stat().st_mtime_ns == THEN
    assert [change.new_tag for change in project.export(in_place=True, dry_run=True).changes] == ["fox"]


def test_a_backup_without_dates_is_still_restored(project, tmp_path):
    project.export(in_place=True)
    (journal,) = project.folder.rglob("journal.jsonl")
    lines = [json.loads(line) for line in journal.read_text().splitlines()]
    del lines[1]["modified"]
    journal.write_text("".join(json.dumps(line) + "\n" for line in lines))
    project.restore()
    assert (tmp_path / "photos/a.txt").read_text() == "dog, park\n"


@pytest.mark.skipif(sys.platform == "linux", reason="Linux cannot set a creation date")
def test_an_export_keeps_the_creation_date(project, tmp_path):
    def created():
        status = (tmp_path / "photos/a.txt").stat()
        return getattr(status, "st_birthtime", status.st_ctime)

    before = created()
    project.export(in_place=True)
    assert created() == pytest.approx(before, abs=1e-5)


def test_hard_links_are_named_and_keep_the_old_tags(project, tmp_path):
    assert not project.export(in_place=True, dry_run=True).warnings
    (tmp_path / "snapshot.txt").hardlink_to(tmp_path / "photos/a.txt")
    (warning,) = project.export(in_place=True).warnings
    assert warning.startswith("a.txt: hard links")
    assert (tmp_path / "snapshot.txt").read_text() == "dog, park\n"
