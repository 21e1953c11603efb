import json
import shutil

import pytest
from PIL import Image

import tagfix
from duplicates.album import Album, picture
from tagfix import Verdict
from tagfix_app.cli.app import run_command

TRIPLE = ("train/2.jpg", "train/2a.jpg", "train/2b.jpg")


@pytest.fixture
def album(tmp_path):
    return Album(tmp_path / "album")


@pytest.fixture
def project(album):
    with album.open() as project:
        project.duplicates()
        yield project


def grouped(project):
    return [group.images for group in project.duplicates()]


def test_the_command_prints_the_groups_with_their_kinds(album, capsys):
    assert run_command(["duplicates", str(album.save())]) == 0
    printed = capsys.readouterr()
    assert printed.out.split() == [
        "group,image,kind",
        *("1,test/same.jpg,exact", "1,train/0.jpg,exact", "2,test/small.jpg,near", "2,train/1.jpg,near"),
        *("3,train/2.jpg,exact", "3,train/2a.jpg,exact", "3,train/2b.jpg,near"),
    ]
    assert "2 pictures are in more than one split" in printed.err


def test_an_export_without_the_leaks_keeps_the_test_split_whole(album, project, tmp_path):
    leaks = project.leaks()
    assert leaks.shares == {"train": 2 / 8, "test": 2 / 4}
    assert project.exclude(leaks.images) == 2
    assert not project.leaks().groups
    project.export(tmp_path / "out")
    lines = {
        s: (tmp_path / "out" / s / "metadata.jsonl").read_text("utf-8").splitlines() for s in leaks.shares
    }
    names = {json.loads(line)["file_name"].rpartition("/")[2] for line in lines["train"]}
    assert (len(names), len(lines["test"])) == (6, 4)
    assert not {"0.jpg", "1.jpg"} & names
    assert (album.folder / "train/0.jpg").exists()
    project.history.undo()
    assert (project.excluded(), len(project.leaks().groups)) == ([], 2)


def test_tags_agree_on_all_of_them_unless_a_person_said_no(project):
    project.review([Verdict("train/2.jpg", "dog", "no")])
    review = project.make_tags_agree(*project.duplicates())
    assert {project.image(path).tags for path in TRIPLE} == {("cat",)}
    assert set(project.image("train/0.jpg").tags) == {"cat", "dog"}
    assert {verdict.origin for verdict in project.history.steps()[-1].verdicts} == {"twin"}
    assert review.recorded == 3


def test_chosen_tags_reach_a_protected_split(project):
    project.make_tags_agree(project.duplicates()[0], keep=[])
    assert project.image("test/same.jpg").tags == ("cat",)


def test_a_verdict_covers_twins_but_not_what_a_person_decided_or_a_protected_split(project):
    project.review([Verdict("train/2b.jpg", "bird", "yes")])
    review = project.review(project.with_copies([Verdict(f"train/{n}.jpg", "bird", "no") for n in (0, 2)]))
    assert review.left_out == {"test": 1}
    assert [(v.image, v.present, v.origin) for v in project.history.verdicts()] == [
        ("train/2b.jpg", "yes", "seen"),
        *((f"train/{number}.jpg", "no", "seen") for number in (0, 2)),
        ("train/2a.jpg", "no", "twin"),
    ]
    project.review(project.with_copies([Verdict("train/2.jpg", "bird", "retract")]))
    assert [v.image for v in project.history.verdicts()] == ["train/2b.jpg", "train/0.jpg"]


def test_the_best_copy_is_the_held_out_or_else_the_largest(project):
    assert [group.best for group in project.duplicates()] == ["test/same.jpg", "test/small.jpg", TRIPLE[0]]
    assert project.duplicates()[2].sizes[2][:2] == (64, 48)
    assert project.keep_best(*project.duplicates()) == 4
    assert not project.duplicates()
    project.include(["train/2b.jpg"])
    assert project.copies_of("train/2.jpg") == ("train/2b.jpg",)


def test_they_differ_outlasts_the_cache_a_move_and_a_new_copy(album):
    with album.open() as project:
        project.duplicates()
        project.mark_different(["train/2b.jpg", "test/same.jpg"])
        assert grouped(project) == [("test/small.jpg", "train/1.jpg"), TRIPLE[:2]]
    shutil.rmtree(project.folder / "cache")
    (album.folder / "train/2b.jpg").rename(album.folder / "train/moved.jpg")
    album.tags["train/moved.jpg"] = album.tags.pop("train/2b.jpg")
    with album.open() as project:
        assert grouped(project)[1:] == [TRIPLE[:2]]
    album.copy("train/moved.jpg", "train/new.jpg")
    with album.open() as project:
        assert grouped(project)[1:] == [TRIPLE[:2], ("train/moved.jpg", "train/new.jpg")]
        with pytest.raises(tagfix.TagfixError, match="in no group"):
            project.mark_different(["train/5.jpg"])


def test_a_search_is_kept_until_a_file_changes(album, project):
    project.close()
    with album.open(read_only=True) as reopened:
        assert reopened.copies_of("train/2.jpg") == TRIPLE[1:]
    album.add("train/2b.jpg", picture(99))
    with album.open() as reopened:
        assert reopened.copies_of("train/2.jpg") == TRIPLE[1:2]
        assert grouped(reopened)[-1] == TRIPLE[:2]


def test_candidates_are_listed_and_excluded_by_command(album, capsys):
    album.add("train/tiny.jpg", picture(20).resize((16, 12)))
    album.add("train/blank.jpg", Image.new("RGB", (90, 90), "white"))
    (album.folder / "train/5.jpg").write_bytes(b"no picture")

    def run(*arguments):
        assert run_command(["exclude", str(album.save()), *arguments]) == 0
        return [line.split(",")[:2] for line in capsys.readouterr().out.splitlines()[1:]]

    reasons = {"train/5.jpg": "unreadable", "train/tiny.jpg": "tiny", "train/blank.jpg": "blank"}
    assert dict(run("--candidates")) == reasons
    run(*reasons)
    run("--take-back", "train/tiny.jpg")
    assert run() == [["train/5.jpg"], ["train/blank.jpg"]]
    assert run("--candidates") == [["train/tiny.jpg", "tiny"]]
