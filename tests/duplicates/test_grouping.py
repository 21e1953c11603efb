import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import tagfix
from duplicates.album import EDITS, picture
from tagfix.duplicates import nearest
from tagfix.duplicates.candidates import outliers
from tagfix.model.contract import View
from tagfix.workers import Workers


def groups_of(folder, pictures):
    for name, image in pictures.items():
        image.save(folder / f"{name}.jpg", quality=50)
        (folder / f"{name}.txt").write_text("a, b", "utf-8")
    with tagfix.open(folder, jobs=1) as project:
        return [{path.removesuffix(".jpg") for path in group.images} for group in project.duplicates()]


def test_each_kind_of_copy_joins_its_original_and_nothing_else(tmp_path):
    pictures = {str(number): picture(number) for number in range(25)}
    pictures |= {name: edit(picture(number)) for number, (name, edit) in enumerate(EDITS.items())}
    assert groups_of(tmp_path, pictures) == [{str(number), name} for number, name in enumerate(EDITS)]


def test_flat_pictures_and_other_colours_are_no_copies(tmp_path):
    grey = np.asarray(picture(0).convert("L"))[..., None]
    tints = {"red": (1, 0.3, 0.3), "blue": (0.3, 0.3, 1)}
    pictures = {name: Image.fromarray((grey * tint).astype(np.uint8)) for name, tint in tints.items()}
    pictures |= {f"flat{tone}": Image.new("L", (64, 64), tone) for tone in (100, 104)}
    assert groups_of(tmp_path, pictures) == []


def card(text, size=(400, 300), font_size=50):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((size[0] / 2, size[1] / 2), text, "black", font_size=font_size, anchor="mm")
    return image


def test_small_subjects_on_a_plain_ground_are_copies_only_of_their_copies(tmp_path):
    pictures = {text: card(text) for text in ("cat", "car", "cot", "Card 101", "Card 107")}
    pictures |= {text: card(text, (1000, 800), 24) for text in ("sun", "son")}
    for number in range(2):
        pictures[str(number)] = card("")
        pictures[str(number)].paste(picture(number).resize((30, 30)), (180, 130))
    pictures |= {
        "cat, small": ImageOps.scale(card("cat"), 0.5),
        "car, mirrored": ImageOps.mirror(card("car")),
    }
    assert groups_of(tmp_path, pictures) == [{"car", "car, mirrored"}, {"cat", "cat, small"}]


def test_white_on_transparency_and_a_thin_line_are_not_blank(tmp_path):
    for number, (ground, ink) in enumerate(
        [((0, 0, 0, 0), "white")] * 2 + [("white", "grey"), ("white", "white")]
    ):
        image = Image.new("RGBA", (300, 300), ground)
        ImageDraw.Draw(image).line((100, 100 + 20 * number, 104 + 150 * (number == 1), 104), ink, 2)
        image.save(tmp_path / f"{number}.png")
    with tagfix.open(tmp_path, jobs=1) as project:
        assert [each[:2] for each in project.exclusion_candidates()] == [("3.png", "blank")]


def test_clusters_find_nearly_the_exact_neighbours_without_faiss(monkeypatch):
    points = np.random.default_rng(0).normal(size=(2000, 4)).astype(np.float32)
    exact = nearest.nearest(points, "", Workers(1), tagfix.Progress())[1]
    assert (exact[:, 1] == np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1]).all()
    monkeypatch.setattr(nearest, "EXACT_POINTS", 0)
    assert (nearest.nearest(points, "", Workers(2), tagfix.Progress())[1] == exact).mean() > 0.9
    assert "faiss" not in sys.modules


def test_a_slow_pan_is_not_chained_into_one_group(tmp_path):
    wide = Image.new("RGB", (480, 120))
    for number in range(3):
        wide.paste(picture(number), (160 * number, 0))
    groups = groups_of(tmp_path, {str(x): wide.crop((x, 0, x + 160, 120)) for x in range(0, 321, 10)})
    assert sum(map(len, groups)) > 28
    assert max(np.ptp([int(name) for name in group]) for group in groups) < 160


def test_many_copies_of_one_picture_make_one_group(tmp_path):
    pictures = {str(side): picture(0).resize((side, side)) for side in range(60, 100)}
    assert groups_of(tmp_path, pictures) == [set(pictures)]


@pytest.mark.parametrize("count", [1, 2])
def test_a_collection_may_be_tiny(tmp_path, count):
    assert groups_of(tmp_path, {str(number): picture(number) for number in range(count)}) == []


def test_a_stray_is_an_outlier_but_a_small_subject_is_not():
    random = np.random.default_rng(0)
    centres = random.normal(size=(4, 64))
    features = centres[np.repeat([0, 1, 2, 3], [198, 198, 12, 1])] + 0.3 * random.normal(size=(409, 64))
    assert outliers(View(features, np.ones(409, bool)), tagfix.Progress()).tolist() == [408]
