"""Held-out splits are known by whichever way they are opened."""

import pytest

import tagfix
from formats.files import carry_out, contents, lay_out, read
from tagfix.formats import plan_copy

TABLE, BOX = "image,tags\na.jpg,dog\n", "0 0.5 0.5 0.2 0.2\n"
LINE = '{"file_name": "a.jpg", "tags": ["dog"]}\n'
YAML = "train: images/day\nvalidation: images/night\nnames: [dog]\n"
YOLO = {"data.yaml": YAML, "labels/day/a.txt": BOX, "labels/night/a.txt": BOX}
ALONE = {
    "a folder": ("test", {"test/metadata.jsonl": LINE}, ["test/a.jpg"], "test"),
    "a table": ("Val.csv", {"Val.csv": TABLE}, ["a.jpg"], "val"),
    "with a year": ("tags_val2017.csv", {"tags_val2017.csv": TABLE}, ["a.jpg"], "val"),
    "beside training": ("my dev.csv", {"my dev.csv": TABLE, "my train.csv": TABLE}, ["a.jpg"], "dev"),
    "a folder within": ("Test/dogs", {}, ["Test/dogs/a.jpg", "Train/dogs/a.jpg"], "test"),
    "the only folder": ("", {}, ["valid/a.jpg"], "valid"),
    "a column": ("t.csv", {"t.csv": "image,tags,split\na.jpg,dog,test\n"}, ["a.jpg"], "test"),
    "named by YOLO": (
        "night",
        {"data.yaml": "val: night\nnames: [dog]", "night/a.txt": BOX},
        ["night/a.jpg"],
        "val",
    ),
    "training": ("train", {"train/metadata.jsonl": LINE}, ["train/a.jpg", "test/a.jpg"], None),
    "a developer's folder": ("dev/photos", {}, ["dev/photos/a.jpg"], None),
    "a mere word": ("test shots", {}, ["test shots/a.jpg"], None),
    "a mere word within": ("", {}, ["driving test/a.jpg"], None),
}


@pytest.mark.parametrize(("opened", "files", "images", "split"), ALONE.values(), ids=ALONE)
def test_a_held_out_split_is_known_when_opened_alone(tmp_path, opened, files, images, split):
    assert list(read(lay_out(tmp_path / "data", files, images) / opened).splits) == [split] * bool(split)


def test_it_takes_no_unseen_verdict_until_it_is_unprotected(tmp_path):
    lay_out(tmp_path, {"test/metadata.jsonl": LINE}, ["test/a.jpg"])
    unseen = [tagfix.Verdict("a.jpg", "dog", "no", "bulk")]
    with tagfix.open(tmp_path / "test") as project:
        assert project.review(unseen).left_out == {"test": 1}
        project.unprotect("test")
        assert project.review(unseen).recorded == 1


def test_yolo_may_say_validation(tmp_path):
    splits = read(lay_out(tmp_path, YOLO, ["images/day/a.jpg", "images/night/a.jpg"])).splits
    assert splits == {"train": ("images/day/a.jpg",), "val": ("images/night/a.jpg",)}


@pytest.mark.parametrize(
    ("lists", "splits"),
    [
        ({"trainval": "ab", "test": "c"}, {"trainval": 2, "test": 1}),
        ({"trainval": "ab", "train": "a", "val": "b", "test": "c"}, {"train": 1, "val": 1, "test": 1}),
    ],
)
def test_trainval_is_a_split_of_the_images_that_have_no_other(tmp_path, lists, splits):
    files = {f"ImageSets/Main/{name}.txt": "\n".join(images) for name, images in lists.items()}
    files |= {
        f"Annotations/{n}.xml": "<annotation><object><name>dog</name></object></annotation>" for n in "abc"
    }
    found = read(lay_out(tmp_path, files, [f"JPEGImages/{n}.jpg" for n in "abc"])).splits
    assert {name: len(images) for name, images in found.items()} == splits


SHARED = {
    "two tables": {"train.csv": TABLE + "b.jpg,cat\n", "test.csv": TABLE},
    "one table": {"t.csv": "image,tags,split\na.jpg,dog,train\nb.jpg,cat,train\na.jpg,dog,test\n"},
}


@pytest.mark.parametrize("files", SHARED.values(), ids=SHARED)
def test_a_file_in_two_splits_stays_in_the_test_split_alone(tmp_path, files):
    whole = read(lay_out(tmp_path / "in", files, ["a.jpg", "b.jpg"]))
    carry_out(plan_copy(whole, {}, tmp_path / "out", None, with_images=True, one_split_each=True))
    assert read(tmp_path / "out").splits == {"train": ("b.jpg",), "test": ("a.jpg",)}
    assert "a.jpg" in contents(tmp_path / "out")


def test_it_is_a_leak_that_excluding_would_not_end(tmp_path):
    lay_out(tmp_path / "in", SHARED["two tables"], ["a.jpg"])
    with tagfix.open(tmp_path / "in") as project:
        leaks = project.leaks()
        assert [(group.images, group.splits) for group in leaks.groups] == [
            (("a.jpg",) * 2, ("train", "test"))
        ]
        assert (leaks.images, leaks.listed_twice, len(project.duplicates())) == ([], ["a.jpg"], 0)
        project.export(tmp_path / "out", without_leaks=True)
    assert contents(tmp_path / "out")["train.csv"] == b"image,tags\nb.jpg,cat\n"
