import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import tagfix
from duplicates.album import picture
from sidecar_collection import make_sidecars
from tagfix import Verdict
from tagfix.duplicates.quality import best_of


def photo():
    image, random = picture(0), np.random.default_rng(0)
    for _ in range(20):
        ImageDraw.Draw(image).polygon(
            random.integers(0, 160, 6).tolist(), tuple(random.integers(0, 255, 3).tolist())
        )
    return image


def compressed(image):
    image.save(file := io.BytesIO(), "JPEG", quality=20)
    return Image.open(file)


WORSE = {
    "grey": lambda image: image.convert("L"),
    "grey and larger": lambda image: ImageOps.scale(image.convert("L"), 1.5),
    "enlarged": lambda image: ImageOps.scale(image, 2),
    "blurred": lambda image: image.filter(ImageFilter.GaussianBlur(1)),
    "once compressed": compressed,
    "smaller and sharpened": lambda image: ImageOps.scale(image, 0.8).filter(ImageFilter.UnsharpMask(1)),
    "cropped": lambda image: image.crop((10, 10, 150, 110)),
}


@pytest.mark.parametrize("edit", WORSE.values(), ids=WORSE)
def test_the_original_is_better_than_a_png_made_from_it(tmp_path, edit):
    photo().save(original := tmp_path / "original.jpg", quality=90)
    with Image.open(original) as image:
        edit(image).save(copy := tmp_path / "copy.png")
    assert best_of([copy, original, tmp_path / "gone.jpg"]) == 1


def opened(folder, small, large, others=("day", "night, park")):
    """`small` and `large` are the sidecars of two copies."""
    make_sidecars(folder, {f"other{number}": line for number, line in enumerate(others)})
    for name, scale, line in (("small", 0.5, small), ("large", 1, large)):
        ImageOps.scale(picture(0), scale).save(folder / f"{name}.jpg")
        (folder / f"{name}.txt").write_text(line + "\n")
    return tagfix.open(folder, jobs=1)


def tags(project):
    return [set(project.image(f"{name}.jpg").tags) for name in ("small", "large")]


def test_the_best_copy_takes_over_tags_and_caption_in_the_same_step(tmp_path):
    with opened(tmp_path, "dog, park, sea", "sun") as project:
        project.review([Verdict("large.jpg", "sea", "no")])
        project.edit.caption("small.jpg", "A dog runs through the park.")
        assert project.keep_best(*project.duplicates()) == 1
        assert tags(project)[1] == {"sun", "dog", "park"} and project.excluded() == ["small.jpg"]
        assert project.image("large.jpg").text == "A dog runs through the park."
        project.history.undo()
        assert tags(project)[1] == {"sun"} and not project.excluded()


def test_it_keeps_its_own_tag_against_one_that_excludes_it_and_says_so(tmp_path):
    notes = []
    with opened(tmp_path, "day, park", "night") as project:
        project.rules.add([tagfix.Rule("day", "excludes", "night")])
        project.keep_best(*project.duplicates(), progress=tagfix.Progress(on_note=notes.append))
        assert tags(project)[1] == {"night", "park"} and notes[-1].startswith("large.jpg: did not take")


@pytest.mark.parametrize("by_rule", [True, False], ids=["by a rule", "as classes"])
def test_tags_that_exclude_each_other_agree_only_after_an_answer(tmp_path, by_rule):
    with opened(tmp_path, "day", "night", ["day, park"] if by_rule else ["day", "night"] * 10) as project:
        if by_rule:
            project.rules.add([tagfix.Rule("day", "excludes", "night")])
        review = project.make_tags_agree(*project.duplicates())
        assert tags(project) == [{"day"}, {"night"}] and "large.jpg are left as they are" in review.notes[0]
        project.review([Verdict("small.jpg", "day", "yes")])
        project.make_tags_agree(*project.duplicates())
        assert tags(project) == [{"day"}, {"day"}]
