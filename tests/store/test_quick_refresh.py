"""A quick refresh skips the reading only where that could change nothing."""

import os

import pytest

import tagfix
from formats.files import lay_out, picture
from formats.samples import SAMPLES
from tagfix.formats import WRITABLE_FORMATS


def stages_of_quick_refresh(project):
    stages = set()
    project.refresh(quick=True, progress=tagfix.Progress(lambda stage, *_: stages.add(stage)))
    return stages


def test_an_untouched_collection_is_only_listed(project):
    assert stages_of_quick_refresh(project) == {"Listing files"}


@pytest.mark.parametrize("name", [name for name, each in SAMPLES.items() if each.format in WRITABLE_FORMATS])
def test_another_programs_edit_is_seen_in_every_format(tmp_path, name):
    folder = SAMPLES[name].lay_out(tmp_path / "photos")
    with tagfix.open(folder) as project, tagfix.open(folder, project=tmp_path / "other") as other:
        image = next(image.path for image in project.images() if image.path.endswith("b.jpg"))
        other.review([tagfix.Verdict(image, "dog", "yes")])
        other.export(in_place=True)
        assert project.refresh(quick=True)
        assert "dog" in project.image(image).tags


def test_an_edit_of_the_same_length_and_a_new_image_are_seen(tmp_path):
    lay_out(tmp_path, {"a.txt": "dog, sea", "b.txt": "cat, sea"}, ["a.jpg", "b.jpg"])
    os.utime(tmp_path / "a.txt", (0, 0))
    with tagfix.open(tmp_path) as project:
        (tmp_path / "a.txt").write_text("cat, sea")
        assert project.refresh(quick=True)
        assert set(project.image("a.jpg").tags) == {"cat", "sea"}
        (tmp_path / "c.jpg").write_bytes(picture())
        assert project.refresh(quick=True)
        assert len(project.images()) == 3


def test_a_hidden_tag_file_is_always_read(tmp_path):
    lay_out(tmp_path, {".tags.csv": "image,tags\na.jpg,dog\n"}, ["a.jpg"])
    with tagfix.open(tmp_path / ".tags.csv") as project:
        assert "Reading .tags.csv" in stages_of_quick_refresh(project)
