"""A file that looks like a source of tags is read, or named."""

import pytest

from formats.files import lay_out, messages, read
from formats.samples import SAMPLES, jpeg, xmp


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.xls", b"\xd0\xcf"),
        ("data.arrow", b"ARROW1"),
        ("catalog.lrcat", b"SQLite"),
        ("index.json", '{"a.jpg": ["dog"]}'),
        ("list.txt", "a.jpg dog\n"),
        ("a.yaml", "tags: [dog]\n"),
        ("gallery.xml", '<photo src="a.jpg"><keyword>dog</keyword></photo>'),
    ],
)
def test_an_untagged_folder_names_what_may_hold_its_tags(tmp_path, name, content):
    assert name in messages(read(lay_out(tmp_path, {name: content}, ["a.jpg"])))


def test_no_tags_is_never_reported_without_a_problem(tmp_path):
    assert "no tags were found" in messages(read(lay_out(tmp_path, {}, ["a.jpg"])))


def test_the_sources_that_were_not_chosen_are_named(tmp_path):
    lay_out(SAMPLES["kohya"].lay_out(SAMPLES["commas"].lay_out(tmp_path)), {})
    assert "tags.csv: holds tags (csv)" in messages(read(tmp_path, input_format="sidecar"))
    assert "3 .txt files" in messages(read(tmp_path / "tags.csv"))


def test_keywords_within_the_images_are_named(tmp_path):
    lay_out(tmp_path, {"a.jpg": jpeg(xmp(dc_subject=["dog"])), "t.csv": "image,tags\na.jpg,cat\n"})
    assert "--input-format embedded" in messages(read(tmp_path / "t.csv"))


def test_the_usual_company_of_a_data_set_is_no_problem(tmp_path):
    files = {
        "README.md": "Tags: dog",
        "README.txt": "The photos, such as a.jpg, were taken in May.\nEach has its tags.\nSee the licence.",
        "config.toml": "resolution = 512\n",
        "sizes.csv": "image,width\na.jpg,640\n",
        "files.txt": "a.jpg\nb.jpg\n",
        "suggestions.csv": "image,tag,action,probability\na.jpg,cat,add,0.9\n",
    }
    assert read(lay_out(SAMPLES["jsonl"].lay_out(tmp_path), files)).problems == []
