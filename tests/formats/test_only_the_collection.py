"""What is no part of a collection, labels that are withheld, and true notes about both."""

import pytest

import tagfix
from formats.files import contents, export_copy, export_in_place, lay_out, messages, read, tags_of
from formats.samples import SAMPLES, xmp
from tagfix.formats import Edit

BOX = "{} 0.5 0.5 0.2 0.2\n"
NAMES = "names: [cat, dog]\n"


@pytest.mark.parametrize("opened", ["", "pets.yaml"])
def test_a_yolo_yaml_reads_only_the_places_that_it_lists(tmp_path, opened):
    images = ["pets/images/train/a", "pets/images/val/b", "pets/images/spare/c", "cars/images/train/x"]
    files = {f"datasets/{image.replace('images', 'labels')}.txt": BOX.format(1) for image in images}
    files["pets.yaml"] = "path: pets\ntrain: images/train\nval: images/val\n" + NAMES
    lay_out(tmp_path, files, ["runs/plot.jpg", *(f"datasets/{image}.jpg" for image in images)])
    collection = read(tmp_path / opened)
    assert [(item.path[-5:], item.tags) for item in collection.items] == [
        ("a.jpg", ("dog",)),
        ("b.jpg", ("dog",)),
    ]
    assert list(collection.splits) == ["train", "val"]
    assert ["does not list" in problem.message for problem in collection.problems] == [True]


def test_yolo_finds_another_machines_places_and_a_split_without_labels_is_unknown(tmp_path):
    places = "train: /content/pets/images/day\nvalidation: images/night\ntest: images/dusk\n"
    files = {"data.yaml": places + NAMES, "labels/day/a.txt": BOX.format(0), "labels/night/b.txt": ""}
    images = {"train": ("images/day/a.jpg",), "val": ("images/night/b.jpg",), "test": ("images/dusk/c.jpg",)}
    collection = read(lay_out(tmp_path, files, [image for (image,) in images.values()]))
    assert (collection.splits, collection.unread) == (images, {"images/dusk/c.jpg"})


def test_vocs_withheld_test_labels_are_unknown_and_a_difficult_object_is_there(tmp_path):
    lists = {"cat_trainval": "a  0\nb -1\n", "cat_test": "c  0\n", "dog_test": "c  0\n"}
    files = {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}
    collection = read(lay_out(tmp_path, files, [f"JPEGImages/{name}.jpg" for name in "abc"]))
    assert list(tags_of(collection).values()) == [["cat"], [], []]
    assert collection.unread == {"JPEGImages/c.jpg"} == set(collection.splits["test"])
    assert len(collection.splits["trainval"]) == 2
    assert "are withheld" in messages(collection)


def test_a_test_split_whose_every_class_is_minus_one_is_unknown_and_keeps_its_file(tmp_path):
    files = {"train.csv": "image,label\na.jpg,0\nb.jpg,1\n", "test.csv": "image,label\nc.jpg,-1\n"}
    collection = read(lay_out(tmp_path, files, ["a.jpg", "b.jpg", "c.jpg"]))
    assert (tags_of(collection)["c.jpg"], collection.unread) == ([], {"c.jpg"})
    assert len(export_in_place(tmp_path, {"a.jpg": Edit(rename={"0": "-1"})}).files) == 1
    assert tags_of(read(tmp_path))["c.jpg"] == ["-1"]


def test_cocos_list_of_test_images_is_unknown(tmp_path):
    lay_out(tmp_path, {"test.json": '{"images": [{"id": 1, "file_name": "a.jpg"}]}'}, ["a.jpg"])
    assert read(tmp_path).unread == {"a.jpg"}


def test_trash_and_thumbnail_folders_are_left_out_but_not_a_class_called_trash(tmp_path):
    system = [
        "#recycle",
        "$Recycle.Bin",
        ".Trash-1000",
        "@Recycle",
        "paper/@eaDir",
        "paper/.@__thumb",
        "#snapshot",
    ]
    lay_out(tmp_path, {}, [f"{folder}/a.jpg" for folder in ("paper", "trash", *system)])
    assert tags_of(read(tmp_path)) == {"paper/a.jpg": ["paper"], "trash/a.jpg": ["trash"]}


@pytest.mark.parametrize("name", SAMPLES)
def test_an_ignored_image_is_no_part_of_any_format_and_causes_no_note(tmp_path, name):
    sample = SAMPLES[name]
    lay_out(
        sample.lay_out(tmp_path),
        {"Runs/scores.csv": "image,tags\nx.jpg,sky\n", "film.mp4": ""},
        ["Runs/x.jpg"],
    )
    collection = read(tmp_path, ignore="runs/, [b,]*.JPG,**/*.mp4")
    assert [item.path[-5:] for item in collection.items] == ["a.jpg", "c.jpg", "d.jpg"]
    assert not messages(collection)


def test_an_export_leaves_the_ignored_rows_alone_and_a_copy_lacks_them(tmp_path):
    rows = "image,annotator,tags\na.jpg,ann,dog\na.jpg,bob,dog\nold/b.jpg,ann,cat\n"
    folder = lay_out(tmp_path / "in", {"tags.csv": rows}, ["a.jpg"])
    export_copy(folder, tmp_path / "out", ignore="old")
    assert b"b.jpg" not in contents(tmp_path / "out")["tags.csv"]
    export_in_place(folder, {"a.jpg": Edit(add=("sea",))}, ignore="old")
    assert tags_of(read(folder)) == {"a.jpg": ["dog", "sea"], "old/b.jpg": ["cat"]}


def test_the_project_remembers_what_is_ignored_and_keeps_its_verdicts(tmp_path):
    lay_out(tmp_path, {"a.txt": "dog", "old/b.txt": "cat"}, ["a.jpg", "old/b.jpg"])

    def tags(ignore):
        with tagfix.open(tmp_path, options=tagfix.ReadOptions(ignore=ignore)) as project:
            return {image.path: image.tags for image in project.images()}

    with tagfix.open(tmp_path) as project:
        project.review([tagfix.Verdict("old/b.jpg", "dog", "yes")])
    assert tags("old") == tags(None) == {"a.jpg": ("dog",)}
    assert tags("")["old/b.jpg"] == ("cat", "dog")
    with pytest.raises(tagfix.TagfixError, match="--ignore"):
        tags("*.jpg")


def test_no_note_says_that_a_file_was_skipped_when_it_was_read_or_has_its_image(tmp_path):
    lay_out(tmp_path / "cls", {"a.cls": "3"}, ["a.jpg"])
    assert not messages(read(tmp_path / "cls", sidecar_extension="cls"))
    lay_out(tmp_path / "list", {"all.list": "a.jpg 3\n"}, ["a.jpg"])
    assert not messages(read(tmp_path / "list/all.list"))
    lay_out(tmp_path / "xmp", {"a.jpg.xmp": xmp(dc_subject=["dog"])}, ["a.jpg"])
    assert "without an image" not in messages(read(tmp_path / "xmp", input_format="embedded"))
