"""Decisions pass to another file only on proof, and what is in doubt waits for the user."""

import os

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import tagfix
from sidecar_collection import texts
from tagfix import Verdict
from tagfix.store import store


def scene(seed):
    random = np.random.default_rng(seed)
    picture = Image.fromarray(random.integers(0, 255, (4, 5, 3), np.uint8)).resize((160, 120))
    for x, y, side in random.integers(10, 110, (14, 3)).tolist():
        ImageDraw.Draw(picture).ellipse([x, y, x + side / 3, y + side / 4], tuple(random.integers(0, 255, 3)))
    return picture


def form(seed):
    picture = Image.new("RGB", (200, 280), "white")
    ImageDraw.Draw(picture).rectangle([0, 0, 200, 50], "navy")
    ImageDraw.Draw(picture).text((20, 100), f"Number {seed}", "black")
    return picture


def save(folder, name, picture, tags="dog, park", **how):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    picture.save(folder / name, **how)
    (folder / name).with_suffix(".txt").write_text(f"{tags}\n")


def remove(folder, name):
    (folder / name).unlink()
    (folder / name).with_suffix(".txt").unlink()


def decide(folder, name):
    with tagfix.open(folder) as project:
        project.review([Verdict(name, "mine", "yes")])


def outcome(folder):
    """The images that have the decision, and those in doubt."""
    with tagfix.open(folder) as project:
        doubts = [(each.image, each.earlier) for each in project.doubtful_pictures()]
        return [image.path for image in project.images() if "mine" in image.tags], doubts


@pytest.fixture
def folder(tmp_path):
    for number in range(1, 5):
        save(tmp_path, f"{number}.jpg", scene(number))
    decide(tmp_path, "2.jpg")
    return tmp_path


@pytest.mark.parametrize(
    "edit",
    [
        lambda picture: picture.crop((20, 0, 140, 120)),
        lambda picture: picture.crop((50, 30, 150, 110)).resize((300, 240)),
        lambda picture: ImageOps.expand(picture, (0, 20), "white"),
        lambda picture: ImageEnhance.Brightness(picture).enhance(1.3).rotate(90, expand=True),
    ],
)
def test_a_picture_that_was_edited_under_its_name_keeps_its_decisions(folder, edit):
    save(folder, "2.jpg", edit(scene(2)))
    assert outcome(folder) == (["2.jpg"], [])


@pytest.mark.parametrize(
    ("name", "how", "proven"),
    [
        ("new/holiday.jpg", {"comment": "the same pixels"}, True),
        ("new/2.webp", {}, True),
        ("new/holiday.webp", {}, False),
    ],
)
def test_another_path_needs_equal_pixels_or_a_close_look_and_the_stem(folder, name, how, proven):
    remove(folder, "2.jpg")
    save(folder, name, scene(2), **how)
    assert outcome(folder) == (([name], []) if proven else ([], [(name, "2.jpg")]))


@pytest.mark.parametrize("all_decided", [False, True])
@pytest.mark.parametrize("pattern", ["{}.jpg", "img_{:03}.png"])
def test_a_clear_renumbering_of_resized_pictures_is_followed(folder, pattern, all_decided):
    if all_decided:
        with tagfix.open(folder) as project:
            project.edit.tags(add=["pet"])
    for number in range(1, 5):
        remove(folder, f"{number}.jpg")
    for number in range(2, 5):
        save(folder, pattern.format(number - 1), scene(number).resize((120, 90)))
    assert outcome(folder) == ([pattern.format(1)], [])


def test_pages_of_one_form_inherit_nothing_however_they_are_numbered(tmp_path):
    for number in range(3):
        save(tmp_path, f"march_{number}.bmp", form(number))
        os.utime(tmp_path / f"march_{number}.bmp", (1e9, 1e9))
    with tagfix.open(tmp_path) as project:
        project.edit.tags(add=["mine"])
    for number in range(3):
        # As out of an archive: the same size and time, and even the same inode.
        (tmp_path / f"march_{number}.bmp").rename(tmp_path / f"april_{number}.bmp")
        (tmp_path / f"march_{number}.txt").unlink()
        save(tmp_path, f"april_{number}.bmp", form(10 + number))
        os.utime(tmp_path / f"april_{number}.bmp", (1e9, 1e9))
    decided, doubts = outcome(tmp_path)
    assert not decided and len(doubts) == 3


def test_a_bulk_edit_outlasts_new_metadata_also_where_no_look_was_taken(folder, monkeypatch):
    monkeypatch.setattr(store, "READ_AT_ONCE", 0)
    monkeypatch.setattr(store, "READ_LATER", 0)
    with tagfix.open(folder) as project:
        project.edit.tags(add=["mine"])
    remove(folder, "4.jpg")
    for number in range(1, 4):
        save(folder, f"{number}.jpg", scene(number), comment="(c) 2026")
    assert outcome(folder) == (["1.jpg", "2.jpg", "3.jpg"], [])


def test_the_same_picture_gets_every_kind_of_decision_and_that_can_be_undone(folder):
    with tagfix.open(folder) as project:
        project.vocabulary.delete("park", ["2.jpg"])
        project.vocabulary.rename("dog", "hound")
        project.edit.reorder("2.jpg", ["mine"])
        project.edit.caption("2.jpg", "A dog runs on the grass.")
        project.exclude(["2.jpg"])
    save(folder, "2.jpg", scene(2).crop((0, 0, 40, 30)))
    with tagfix.open(folder) as project:
        assert project.doubtful_pictures()[0].thumbnail
        assert "2.jpg: may hold a picture" in project.export(in_place=True, dry_run=True).skipped[0]
        project.same_picture(["2.jpg"])
        project.history.undo()
        assert (project.image("2.jpg").tags, project.excluded()) == (("hound", "park"), [])
        assert project.doubtful_pictures()
        project.history.redo()
    with tagfix.open(folder) as project:
        assert (project.doubtful_pictures(), project.excluded()) == ([], ["2.jpg"])
        assert not project.export(in_place=True).skipped
    assert texts(folder)["2"] == "mine, hound, A dog runs on the grass."
    scene(2).save(folder / "2.jpg")
    assert outcome(folder) == (["2.jpg"], [])


def test_another_picture_leaves_the_decisions_with_the_earlier_one(folder):
    save(folder, "2.jpg", scene(99))
    with tagfix.open(folder) as project:
        with pytest.raises(tagfix.TagfixError, match=r"1\.jpg is not in doubt"):
            project.another_picture(["1.jpg"])
        project.another_picture(["2.jpg"])
    assert outcome(folder) == ([], [])
    save(folder, "found.jpg", scene(2))
    assert outcome(folder) == (["found.jpg"], [])
