"""Decisions belong to pictures, whatever happens to their names."""

import shutil

import pytest

import tagfix
from sidecar_collection import draw, make_sidecars, texts
from tagfix import TagfixError, Verdict

ANIMALS = {"1": "cat, indoor", "2": "dog, outdoor", "3": "bird, outdoor"}
ON_THE_DOG = [Verdict("2.png", "puppy", "yes"), Verdict("2.png", "outdoor", "no")]


def exported(folder, **how):
    with tagfix.open(folder, **how) as project:
        return project.export(in_place=True)


def test_verdicts_follow_renumbered_pictures(tmp_path):
    with tagfix.open(make_sidecars(tmp_path, ANIMALS)) as project:
        project.review(ON_THE_DOG)
    for number in (2, 3):
        for suffix in ("png", "txt"):
            (tmp_path / f"{number}.{suffix}").replace(tmp_path / f"{number - 1}.{suffix}")
    exported(tmp_path)
    assert texts(tmp_path) == {"1": "dog, puppy", "2": "bird, outdoor"}


def test_another_picture_under_a_known_name_gets_nothing_and_the_export_says_so(tmp_path):
    with tagfix.open(make_sidecars(tmp_path, ANIMALS)) as project:
        project.review(ON_THE_DOG)
    draw(tmp_path / "2.png", 99)
    assert "2.png" in " ".join(exported(tmp_path).skipped)
    assert texts(tmp_path) == ANIMALS


def test_renames_and_deletions_follow_a_renamed_folder(tmp_path):
    with tagfix.open(make_sidecars(tmp_path, {"10_in/1": "cat, outdoor", "10_in/2": "dog, junk"})) as project:
        project.vocabulary.rename("outdoor", "outside")
        project.vocabulary.delete("junk")
    (tmp_path / "10_in").rename(tmp_path / "20_in")
    exported(tmp_path)
    assert texts(tmp_path) == {"20_in/1": "cat, outside", "20_in/2": "dog"}


def test_a_project_goes_on_with_a_copy_but_not_with_another_folder_of_the_same_name(tmp_path):
    own, place = make_sidecars(tmp_path / "a/train", ANIMALS), tmp_path / "project"
    other = make_sidecars(tmp_path / "b/train", theirs := {"1": "car", "2": "bus, outdoor"}, seed=50)
    with tagfix.open(own, project=place) as project:
        project.review(ON_THE_DOG)
    with pytest.raises(TagfixError, match="this is the project of"):
        exported(other, project=place)
    assert texts(other) == theirs
    exported(copy := shutil.copytree(own, tmp_path / "c/train"), project=place)
    assert texts(copy)["2"] == "dog, puppy"


def test_a_colleagues_verdicts_follow_a_rename_and_stand_by_their_times(tmp_path):
    def pool(row):
        (file := tmp_path / "theirs.csv").write_text(f"image,tag,present,time\n{row}\n")
        project.review_files(file)

    with tagfix.open(folder := make_sidecars(tmp_path / "c", ANIMALS)) as project:
        project.vocabulary.rename("outdoor", "outside")
        pool("2.png,outdoor,no,2025-01-01T00:00:00Z")
        pool("1.png,indoor,retract,2025-02-01T00:00:00Z")
        pool("1.png,indoor,no,2025-01-01T00:00:00Z")
        project.export(in_place=True)
    assert texts(folder) == {"1": "cat, indoor", "2": "dog", "3": "bird, outside"}


def test_a_keyword_renamed_to_a_path_is_exported_once(tmp_path):
    with tagfix.open(make_sidecars(tmp_path / "text", ANIMALS)) as project:
        project.export(tmp_path / "xmp", format="xmp", with_images=True)
    with tagfix.open(tmp_path / "xmp") as project:
        project.vocabulary.rename("dog", "Animals|Dog")
        assert project.export(in_place=True).files
        assert not project.export(in_place=True, dry_run=True).changes
