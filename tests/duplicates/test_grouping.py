import numpy as np
import pytest
from PIL import Image

import tagfix
from duplicates.album import EDITS, picture
from tagfix.duplicates.candidates import outliers
from tagfix.learn.contract import View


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
