import base64
import csv
import io
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tagfix
from painted_things import paint, see_colours
from tagfix.places.heat import hottest_place
from tagfix_app.cli.app import run_command

GIVEN_AS = {"dog": "Hund", "cat": "class17", "night": "nacht"}


@pytest.fixture
def truth(tmp_path, monkeypatch):
    see_colours(tmp_path, monkeypatch)
    truth = paint(tmp_path / "photos")
    for number, (image, things) in enumerate(truth.items()):
        tags = [GIVEN_AS[thing] for thing in things if thing in GIVEN_AS] + ["d40"] * (number % 11 < 4)
        (tmp_path / "photos" / image).with_suffix(".txt").write_text(", ".join(tags))
    return truth


@pytest.fixture
def project(tmp_path, truth):
    with tagfix.open(tmp_path / "photos", jobs=1) as project:
        project.search("dog", encode=True)
        project.vocabulary.add("xq7", "boat")
        yield project


@pytest.mark.parametrize(("tag", "thing"), [("Hund", "dog"), ("class17", "cat"), ("xq7", "boat")])
def test_a_tag_is_found_by_its_name_its_examples_or_its_description(project, truth, tag, thing):
    places = dict(zip(truth, project.locate((image, tag) for image in truth), strict=True))
    for image, things in truth.items():
        if thing in things:
            place = places.pop(image)
            assert place[:2] == pytest.approx(things[thing], abs=0.05)
            assert place.left < place.x < place.right and place.bottom - place.top < 0.3
    assert sum(place is None for place in places.values()) >= len(places) / 4


@pytest.mark.parametrize("tag", ["nacht", "d40"])
def test_a_tag_of_the_whole_picture_or_of_nothing_in_it_has_no_place(project, truth, tag):
    assert set(project.locate((image, tag) for image in truth)) == {None}


def test_without_regions_there_are_no_places_and_a_note_says_why(tmp_path, truth):
    with tagfix.open(tmp_path / "photos") as project:
        notes = []
        assert project.locate([("00.png", "Hund")], progress=tagfix.Progress(on_note=notes.append)) == [None]
    assert "--image-view siglip2" in notes[0]


def test_an_image_that_is_not_encoded_yet_has_no_place(project, tmp_path):
    paint(tmp_path / "photos", 64)
    project.refresh()
    assert [place is None for place in project.locate([("63.png", "Hund"), ("03.png", "Hund")])] == [
        True,
        False,
    ]


def test_the_box_holds_the_hot_regions_that_touch_the_hottest():
    heat = np.zeros((7, 7))
    heat[1:3, 2:6], heat[1, 2], heat[6, 0] = 0.9, 1, 0.9
    assert hottest_place(heat.ravel())[2:] == pytest.approx(np.array([2, 1, 6, 3]) / 7, abs=1e-3)


def test_the_command_prints_a_row_for_each_pair(project, truth, tmp_path, capsys):
    (pairs := tmp_path / "pairs.csv").write_text(
        "\ufeffImage;Tag;note\r\n03.png;Hund;x\r\n07.png;nacht;\r\n", "utf-8"
    )
    assert run_command(["locate", str(project.root), str(pairs)]) == 0
    header, dog, night = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["image", "tag", "x", "y", "left", "top", "right", "bottom"]
    assert tuple(map(float, dog[2:4])) == pytest.approx(truth["03.png"]["dog"], abs=0.05)
    assert night == ["07.png", "nacht", *[""] * 6]
    pairs.write_text("image,tag\n03.png,Hunt\n")
    assert run_command(["locate", str(project.root), str(pairs)]) == 1
    assert "did you mean 'Hund'" in capsys.readouterr().err


def test_a_search_finds_a_small_thing_by_its_regions(project, truth):
    found, boats = project.search("boat"), {image for image, things in truth.items() if "boat" in things}
    assert set(found.paths()[: len(boats)]) == boats
    assert found.scores[len(boats) - 1] > found.scores[len(boats)] + 0.1
    with_dogs = [path for path in found.paths() if "dog" in truth[path]]
    assert list(project.search("boat", where="Hund").paths()) == with_dogs


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_file_of_the_cache_is_mapped_once_that_is_freed(project):
    project.locate([("03.png", "Hund")])
    project.free_space("cache")
    assert str(project.folder / "cache") not in Path("/proc/self/maps").read_text()


def test_the_report_frames_the_tag_in_its_examples(project, truth):
    project.review([tagfix.Verdict("05.png", "xq7", "yes")])
    (data,) = re.findall(r"base64,([^\"]+)", project.inspector.report_html())
    red, green, blue = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))), int).T
    across, down = np.nonzero((red > blue + 60) & (green > blue + 60))
    assert (across.mean() / red.shape[0], down.mean() / red.shape[1]) == pytest.approx(
        truth["05.png"]["boat"], abs=0.06
    )
