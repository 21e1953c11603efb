"""Hugging Face folders, checked with `datasets` itself."""

import json
import sys

import pytest

from formats.files import carry_out, export_copy, export_in_place, lay_out, read, tags_of
from formats.hub import loaded
from formats.samples import parquet
from tagfix.errors import TagfixError
from tagfix.formats import plan_copy, plan_in_place
from tagfix.formats.common.edits import Edit
from tagfix.formats.huggingface import arranging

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


UNTAGGED = [{"file_name": f"{n}.jpg", "by": "x"} for n in "ab"]


@pytest.mark.parametrize(
    ("name", "content", "none", "two"),
    [("metadata.jsonl", lines, "", "hot dog, sea"), ("metadata.parquet", parquet, None, ["hot dog", "sea"])],
)
def test_a_field_that_one_split_gains_goes_to_all(tmp_path, name, content, none, two):
    folder = folder_of(tmp_path / "pets", name, content(UNTAGGED), ("train", "test"))
    export_in_place(folder, {"train/a.jpg": Edit(add=("hot dog", "sea"), text="A snack")})
    assert loaded(folder) == {
        "train": {"a.jpg": two, "b.jpg": none},
        "test": dict.fromkeys(("a.jpg", "b.jpg"), none),
    }
    export_in_place(folder, {"test/b.jpg": Edit(add=("sea",))})
    assert tags_of(read(folder))["test/b.jpg"] == ["sea"] and loaded(folder)["test"]["b.jpg"]


LONG = "file_name,tags\n" + "".join(f"{n}.jpg,dog\n" for n in range(10_001))
NO_TAGS = Edit(remove=("dog", "sea", "cat"))
BREAKING = {
    "a field for a split opened alone": ("jsonl", lines(UNTAGGED), "train", {"a.jpg": Edit(text="A dog")}),
    "a split without tags": ("jsonl", lines(RECORDS), "", {f"test/{n}.jpg": NO_TAGS for n in "ab"}),
    "a cell that is no value": (
        "csv",
        "file_name,tags\na.jpg,dog\n",
        "",
        {"test/a.jpg": Edit(rename={"dog": "NA"})},
    ),
    "a late first caption": ("csv", LONG, "test", {"10000.jpg": Edit(text="A dog")}),
}


@pytest.mark.parametrize(("suffix", "content", "opened", "edits"), BREAKING.values(), ids=BREAKING)
def test_an_export_in_place_that_would_not_load_is_refused(tmp_path, suffix, content, opened, edits):
    splits = ["test"] if content is LONG else SPLITS
    with pytest.raises(TagfixError, match=r"`datasets` would not load.*--out"):
        plan_in_place(read(folder_of(tmp_path, f"metadata.{suffix}", content, splits) / opened), edits)


def test_a_fault_that_was_there_before_stops_no_export(tmp_path):
    folder_of(tmp_path, "metadata.csv", "file_name,tags\na.jpg,None\nb.jpg,dog\n")
    assert export_in_place(tmp_path, {"train/b.jpg": Edit(add=("sea",))}).files


def test_the_copy_that_the_refusal_names_does_load(tmp_path):
    whole = read(folder_of(tmp_path / "in", "metadata.jsonl", lines(RECORDS), ("train", "test")))
    edits = {f"test/{n}.jpg": NO_TAGS for n in "ab"}
    carry_out(plan_copy(whole, edits, tmp_path / "out", "huggingface", with_images=True))
    assert loaded(tmp_path / "out")["test"] == {"a.jpg": "", "b.jpg": ""}


def test_a_late_first_caption_moves_to_the_top_of_a_new_table(tmp_path):
    whole = read(lay_out(tmp_path / "in", {"t.csv": LONG}))
    carry_out(plan_copy(whole, {"10000.jpg": Edit(text="A dog")}, tmp_path / "out/metadata.csv", None))
    assert (tmp_path / "out/metadata.csv").read_text().splitlines()[1] == "10000.jpg,dog,A dog"


DOG, CAT = ["dog"], ["cat"]
DATES = "a.jpg,dog,train,Rome\nb.jpg,cat,test,2024-06-02\n"
AWKWARD = {
    "capitals": ("Train/a.jpg,dog\nTest/b.jpg,cat\n", "", {"train": {"a.jpg": DOG}, "test": {"b.jpg": CAT}}),
    "a word in a name": ("a.jpg,dog\ntest_b.jpg,cat\n", "", {"train": {"a.jpg": DOG, "test_b.jpg": CAT}}),
    "a word in a folder": ("a.jpg,dog\nold test/b.jpg,cat\n", "", {"train": {"a.jpg": DOG, "b.jpg": CAT}}),
    "a nameless split": (
        "a.jpg,dog,default\nb.jpg,cat,val\n",
        "",
        {"train": {"a.jpg": DOG}, "validation": {"b.jpg": CAT}},
    ),
    "dates in one split": (DATES, "", {"train": {"a.jpg": DOG}, "test": {"b.jpg": CAT}}),
    "dates as tags": ("a.jpg,2024-06-02\n", "", {"train": {"a.jpg": '["2024-06-02"]'}}),
    "no value": (
        "a.jpg,dog\nb.jpg,None\n",
        "metadata.csv",
        {"train": {"a.jpg": '["dog"]', "b.jpg": '["None"]'}},
    ),
    "leading zeros": ("a.jpg,007\n", "metadata.csv", {"train": {"a.jpg": '["007"]'}}),
}


def awkward(folder, rows):
    header = ",".join(["image", "tags", "split", "album"][: rows.partition("\n")[0].count(",") + 1])
    lay_out(folder, {"t.csv": f"{header}\n{rows}"}, [row.partition(",")[0] for row in rows.splitlines()])
    return read(folder / "t.csv", **{"album_column": "album"} if "album" in header else {})


@pytest.mark.parametrize(("rows", "name", "splits"), AWKWARD.values(), ids=AWKWARD)
def test_awkward_names_and_values_load_as_they_are_meant(tmp_path, rows, name, splits):
    carry_out(
        plan_copy(awkward(tmp_path / "in", rows), {}, tmp_path / "out" / name, "huggingface", None, True)
    )
    assert loaded(tmp_path / "out") == splits


def test_without_parquet_dates_go_to_csv(tmp_path, monkeypatch):
    monkeypatch.setattr(arranging, "find_spec", lambda name: None)
    plan = carry_out(
        plan_copy(awkward(tmp_path / "in", DATES), {}, tmp_path / "out", "huggingface", None, True)
    )
    assert "metadata.csv" in plan.warnings[0]
    assert loaded(tmp_path / "out") == {"train": {"a.jpg": "dog"}, "test": {"b.jpg": "cat"}}


def test_a_named_file_is_refused_where_the_images_names_would_hide_it(tmp_path):
    whole = awkward(tmp_path, "a.jpg,dog\ntest_b.jpg,cat\n")
    with pytest.raises(TagfixError, match=r"test_b\.jpg into the wrong one"):
        plan_copy(whole, {}, tmp_path / "metadata.jsonl", None)


def test_an_export_within_the_folder_is_refused(tmp_path):
    lay_out(tmp_path, {"metadata.jsonl": lines(RECORDS)}, ["a.jpg", "b.jpg"])
    with pytest.raises(TagfixError, match="further rows"):
        export_copy(tmp_path, tmp_path / "fixed")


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
