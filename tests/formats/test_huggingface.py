"""Hugging Face folders, checked with `datasets` itself."""

import json
import sys

import pytest

from formats.files import carry_out, export_copy, export_in_place, lay_out, read, tags_of
from formats.hub import loaded
from formats.samples import parquet
from tagfix.errors import TagfixError
from tagfix.formats import plan_copy, plan_in_place
from tagfix.formats.edits import Edit

SPLITS = ("train", "validation", "test")
RECORDS = [{"file_name": "a.jpg", "tags": ["dog", "sea"]}, {"file_name": "b.jpg", "tags": ["cat"]}]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def folder_of(folder, name, content, splits=SPLITS):
    images = [f"{split}/{image}" for split in splits for image in ("a.jpg", "b.jpg")]
    return lay_out(folder, {f"{split}/{name}": content for split in splits}, images)


@pytest.mark.parametrize(("name", "content"), [("metadata.jsonl", lines), ("metadata.parquet", parquet)])
def test_three_splits_cleaned_in_place_load_with_the_decided_tags(tmp_path, name, content):
    folder = folder_of(tmp_path / "pets", name, content(RECORDS))
    edits = {"train/a.jpg": Edit(add=("owl",), remove=("dog",)), "test/b.jpg": Edit(remove=("cat",))}
    assert export_in_place(folder, edits).warnings == []
    same = {"a.jpg": ["dog", "sea"], "b.jpg": ["cat"]}
    assert loaded(folder) == {
        "train": same | {"a.jpg": ["sea", "owl"]},
        "validation": same,
        "test": same | {"b.jpg": []},
    }


def test_a_part_of_another_format_loads_with_its_splits(tmp_path):
    files = {"train.csv": 'image,tags\n1.jpg,"dog, sea"\n2.jpg,cat\n', "test.csv": "image,tags\n3.jpg,cat\n"}
    whole = read(lay_out(tmp_path / "in", files, ["1.jpg", "2.jpg", "3.jpg"]))
    carry_out(plan_copy(whole, {}, tmp_path / "out", "huggingface", {"1.jpg", "3.jpg"}, with_images=True))
    assert loaded(tmp_path / "out") == {"train": {"1.jpg": ["dog", "sea"]}, "test": {"3.jpg": ["cat"]}}


def test_a_number_column_gains_no_second_row(tmp_path):
    folder = folder_of(tmp_path, "metadata.csv", "file_name,label\na.jpg,2\nb.jpg,3\n")
    with pytest.raises(TagfixError, match="single numbers"):
        export_in_place(folder, {"train/a.jpg": Edit(add=("3",))})
    export_in_place(folder, {"train/a.jpg": Edit(add=("3",), remove=("2",))})
    assert (folder / "train/metadata.csv").read_text() == "file_name,label\na.jpg,3\nb.jpg,3\n"


@pytest.mark.parametrize("opened", ["", "train"])
@pytest.mark.parametrize("edit", [Edit(add=("dog",)), Edit(text="A dog")])
def test_a_field_that_only_one_split_would_have_is_warned_of(tmp_path, opened, edit):
    folder = folder_of(tmp_path, "metadata.jsonl", lines({"file_name": f"{n}.jpg", "by": "x"} for n in "ab"))
    plan = plan_in_place(read(folder / opened), {"a.jpg" if opened else "train/a.jpg": edit})
    assert "`datasets` will not load" in plan.warnings[0] and "missing" in plan.warnings[0]


def test_a_split_that_would_lose_all_its_tags_is_warned_of(tmp_path):
    folder = folder_of(tmp_path / "pets", "metadata.jsonl", lines(RECORDS))
    edits = {f"test/{n}.jpg": Edit(remove=("dog", "sea", "cat")) for n in "ab"}
    assert "always empty" in export_in_place(folder, edits).warnings[0]
    with pytest.raises(ValueError, match="different features"):
        loaded(folder)


def test_an_export_within_the_folder_is_warned_of(tmp_path):
    lay_out(tmp_path, {"metadata.jsonl": lines(RECORDS)}, ["a.jpg", "b.jpg"])
    assert "further rows" in export_copy(tmp_path, tmp_path / "fixed").warnings[0]


def test_any_file_name_field_names_the_image(tmp_path):
    record = {"photo_file_name": "a.jpg", "id": 7, "tags": ["dog"]}
    assert tags_of(read(lay_out(tmp_path, {"metadata.jsonl": lines([record])}, ["a.jpg"]))) == {
        "a.jpg": ["dog"]
    }


def test_parquet_without_its_extra_is_refused_and_not_read_as_untagged(tmp_path, monkeypatch):
    lay_out(tmp_path, {"metadata.parquet": parquet(RECORDS)}, ["a.jpg", "b.jpg"])
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(TagfixError, match="'parquet' extra"):
        read(tmp_path)


def test_spaces_that_nobody_sees_make_no_other_tag(tmp_path):
    records = [{"file_name": "a.jpg", "tags": [" dog ", "green\u00a0grass"]}]
    assert tags_of(read(lay_out(tmp_path, {"metadata.jsonl": lines(records)}))) == {
        "a.jpg": ["dog", "green grass"]
    }
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("dog",))})
    assert json.loads((tmp_path / "metadata.jsonl").read_text())["tags"] == ["green\u00a0grass"]
