"""Data sets with several splits, and exports of a part."""

import json
from pathlib import PurePosixPath

import pytest

from formats.files import carry_out, contents, export_copy, export_in_place, lay_out, messages, read, tags_of
from formats.samples import SAMPLES, TAGS
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats import WRITABLE_FORMATS, plan_copy
from tagfix.formats.common.edits import Edit


def coco(name):
    annotations, categories = [{"image_id": 1, "category_id": 1}], [{"id": 1, "name": name}]
    return json.dumps(
        {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": annotations, "categories": categories}
    )


def cvat(**subsets):
    images = (
        f'<image name="a.jpg" subset="{name}"><tag label="{tag}"/></image>' for name, tag in subsets.items()
    )
    return f"<annotations>{''.join(images)}</annotations>"


BOX = " 0.5 0.5 0.2 0.2\n"
LAYOUTS = {
    "huggingface": (
        {
            f"{s}/metadata.jsonl": json.dumps({"file_name": "a.jpg", "tags": [t]})
            for s, t in (("train", "dog"), ("val", "cat"))
        },
        "train/a.jpg",
        "val/a.jpg",
    ),
    "tables": (
        {"train.csv": "image,tags\n1.jpg,dog\n", "val.csv": "image,tags\n2.jpg,cat\n"},
        "images/1.jpg",
        "images/2.jpg",
    ),
    "a column": ({"all.csv": "image,tags,split\n1.jpg,dog,train\n2.jpg,cat,val\n"}, "1.jpg", "2.jpg"),
    "roboflow": (
        {
            f"{s}/_classes.csv": f"filename, dog, cat\na.jpg, {m}\n"
            for s, m in (("train", "1, 0"), ("val", "0, 1"))
        },
        "train/a.jpg",
        "val/a.jpg",
    ),
    "cvat": ({"annotations.xml": cvat(train="dog", val="cat")}, "images/train/a.jpg", "images/val/a.jpg"),
    "sidecars": ({"train/a.txt": "dog", "val/a.txt": "cat"}, "train/a.jpg", "val/a.jpg"),
    "coco": (
        {
            "annotations/instances_train2017.json": coco("dog"),
            "annotations/instances_val2017.json": coco("cat"),
        },
        "train2017/a.jpg",
        "val2017/a.jpg",
    ),
    "yolo": (
        {
            "data.yaml": "path: /elsewhere\ntrain: images/one\nval: images/two\nnames: [dog, cat]\n",
            "labels/one/a.txt": "0" + BOX,
            "labels/two/a.txt": "1" + BOX,
        },
        "images/one/a.jpg",
        "images/two/a.jpg",
    ),
}


def laid_out(folder, name):
    files, train, val = LAYOUTS[name]
    return lay_out(folder, files, [train, val]), train, val


def by_split(collection):
    tags = tags_of(collection)
    return {split: [tags[path] for path in paths] for split, paths in collection.splits.items()}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_splits_open_as_one_collection(tmp_path, name):
    folder, train, val = laid_out(tmp_path, name)
    collection = read(folder)
    assert (collection.root, collection.splits) == (folder, {"train": (train,), "val": (val,)})
    assert (tags_of(collection), collection.problems) == ({train: ["dog"], val: ["cat"]}, [])


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name not in ("coco", "yolo")])
def test_a_change_goes_to_the_file_that_it_came_from(tmp_path, name):
    folder, train, val = laid_out(tmp_path, name)
    assert len(export_in_place(folder, {val: Edit(add=("dog",), remove=("cat",))}).files) == 1
    assert tags_of(read(folder)) == {train: ["dog"], val: ["dog"]}


@pytest.mark.parametrize("format", [None, "huggingface", "csv", "sidecar"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_copy_with_its_images_keeps_the_splits_or_says_that_it_cannot(tmp_path, name, format):
    folder, _, val = laid_out(tmp_path / "in", name)
    edits = {val: Edit(add=("dog",), remove=("cat",))}
    plan = carry_out(plan_copy(read(folder), edits, tmp_path / "out", format, with_images=True))
    copy = read(tmp_path / "out")
    assert all((copy.root / item.path).is_file() for item in copy.items) and len(copy.items) == 2
    if format == "sidecar" and name in ("tables", "a column", "yolo"):
        assert "which split" in " ".join(plan.losses)
    else:
        assert by_split(copy) == {"train": [["dog"]], "val": [["dog"]]}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_part_with_its_images_is_a_collection_of_its_own(tmp_path, name):
    whole = read(SAMPLES[name].lay_out(tmp_path / "in"))
    kept = {item.path for item in whole.items if item.path.endswith(("a.jpg", "d.jpg"))}
    edits = {item.path: Edit(add=("owl",)) for item in whole.items}
    carry_out(plan_copy(whole, edits, tmp_path / "out", None, kept, with_images=True))
    part = read(tmp_path / "out")
    tags = {PurePosixPath(path).name: set(tags) for path, tags in tags_of(part).items()}
    assert tags == {image: {*TAGS[image], "owl"} for image in ("a.jpg", "d.jpg")} and part.problems == []
    assert not [file for file in contents(tmp_path / "out") if PurePosixPath(file).name[:2] in ("b.", "c.")]


@pytest.mark.parametrize("format", WRITABLE_FORMATS)
def test_a_part_can_take_any_format(tmp_path, format):
    whole = read(SAMPLES["kohya"].lay_out(tmp_path / "in"))
    carry_out(plan_copy(whole, {}, tmp_path / "out", format, {"a.jpg", "b.jpg"}, with_images=True))
    assert [set(item.tags) for item in read(tmp_path / "out").items] == [{"dog", "beach"}, {"cat"}]


def test_an_empty_part_is_refused_and_an_image_without_a_file_is_named(tmp_path):
    whole = read(lay_out(tmp_path / "in", {"t.csv": "image,tags\na.jpg,dog\nb.jpg,cat\n"}, ["a.jpg"]))
    with pytest.raises(TagfixError, match="no image would be exported"):
        plan_copy(whole, {}, tmp_path / "out", None, set())
    assert "b.jpg" in carry_out(plan_copy(whole, {}, tmp_path / "out", None, with_images=True)).losses[0]
    assert tags_of(read(tmp_path / "out")) == {"a.jpg": ["dog"]}


def test_a_small_split_parts_its_tags_as_the_training_split_does(tmp_path):
    files = {"train.csv": "image,tags\n1.jpg,dog;sea\n", "test.csv": "image,tags\n2.jpg,cat\n"}
    export_in_place(lay_out(tmp_path, files, ["1.jpg", "2.jpg"]), {"2.jpg": Edit(add=("sea",))})
    assert contents(tmp_path)["test.csv"] == b"image,tags\n2.jpg,cat;sea\n"


def test_an_image_in_two_splits_is_reported_and_changes_in_both(tmp_path):
    files = {f"{split}.csv": "image,tags\n1.jpg,dog\n" for split in ("train", "val")}
    assert "several splits list 1 image" in messages(read(lay_out(tmp_path, files, ["1.jpg"])))
    assert len(export_in_place(tmp_path, {"1.jpg": Edit(remove=("dog",))}).files) == 2


def test_names_that_merely_hold_a_splits_word_are_no_splits(tmp_path):
    images = ["dog training/a.jpg", "driving test/b.jpg", "contest/c.jpg"]
    assert read(lay_out(tmp_path / "photos", {}, images)).splits == {}
    files = dict.fromkeys(("train.csv", "train-fixed.csv"), "image,tags\n1.jpg,dog\n")
    with pytest.raises(ChoiceNeeded):
        read(lay_out(tmp_path / "tables", files, ["1.jpg"]))


def test_one_table_of_a_whole_data_set_has_paths_from_its_top(tmp_path):
    folder, train, val = laid_out(tmp_path / "in", "huggingface")
    export_copy(folder, tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text().split() == ["image,tags", f"{train},dog", f"{val},cat"]


def test_a_named_format_keeps_a_split_that_alone_looks_like_another_layout(tmp_path):
    files = {"train.csv": 'image,tags\na.jpg,"dog, sea"\n', "val.csv": "image,tags\nb.jpg,dog\nb.jpg,cat\n"}
    lay_out(tmp_path, files, ["a.jpg", "b.jpg"])
    assert tags_of(read(tmp_path, input_format="csv")) == {"a.jpg": ["dog", "sea"], "b.jpg": ["dog", "cat"]}
