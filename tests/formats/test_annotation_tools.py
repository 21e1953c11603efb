"""What annotation tools and published data sets really save, beyond the samples."""

import csv
import io
import json
import xml.etree.ElementTree as ET

import pytest

from formats.files import contents, export_copy, export_in_place, lay_out, messages, read, tags_of
from formats.samples import SAMPLES, choices
from tagfix.errors import ChoiceNeeded
from tagfix.formats.common.edits import Edit

IMAGES = ["a.jpg", "b.jpg"]
BOX = " 0.5 0.5 0.2 0.2\n"


def label_studio(folder, *results):
    tasks = [
        {"data": {"image": image}, "annotations": [{"result": own}]}
        for image, own in zip(IMAGES, results, strict=True)
    ]
    return lay_out(folder, {"export.json": json.dumps(tasks)}, IMAGES)


def results_of(folder):
    return [task["annotations"][0]["result"] for task in json.loads((folder / "export.json").read_text())]


def taxonomy(*paths):
    return {"value": {"taxonomy": list(paths)}, "from_name": "kind", "to_name": "img", "type": "taxonomy"}


def test_a_choice_about_a_brush_region_is_no_tag(tmp_path):
    region = choices("blurry")
    region["value"] |= {"format": "rle", "rle": [0, 1]}
    assert tags_of(read(label_studio(tmp_path, [region], [choices("sea")]))) == {
        "a.jpg": [],
        "b.jpg": ["sea"],
    }


def test_a_nested_choice_is_added_with_its_path(tmp_path):
    label_studio(tmp_path, [choices(["Animals", "Dog"])], [choices(["Animals", "Cat"])])
    export_in_place(tmp_path, {"a.jpg": Edit(add=("Cat",))})
    assert results_of(tmp_path)[0] == [choices(["Animals", "Dog"], ["Animals", "Cat"])]


def test_a_taxonomy_is_a_hierarchy_and_takes_new_tags_in_its_own_control(tmp_path):
    collection = read(label_studio(tmp_path, [taxonomy(["Animals", "Dog"])], []))
    assert (tags_of(collection)["a.jpg"], collection.parents) == (["Dog"], {"Dog": ("Animals",)})
    export_in_place(tmp_path, {"a.jpg": Edit(rename={"Dog": "Hound"}), "b.jpg": Edit(add=("Dog", "Sea"))})
    assert results_of(tmp_path) == [[taxonomy(["Animals", "Hound"])], [taxonomy(["Animals", "Dog"], ["Sea"])]]


def test_label_studios_csv_keeps_its_cells_as_label_studio_writes_them(tmp_path):
    SAMPLES["label-studio-csv"].lay_out(tmp_path)
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("dog",)), "b.jpg": Edit(add=("sofa",))})
    cells = [row["choice"] for row in csv.DictReader(io.StringIO((tmp_path / "project-3.csv").read_text()))]
    assert cells == ["beach", '{"choices": ["cat", "sofa"]}', "", "dog"]


def test_a_new_cvat_file_has_each_images_size(tmp_path):
    lay_out(tmp_path, {"t.csv": "image,tags\na.jpg,dog\ngone.jpg,cat\n"}, ["a.jpg"])
    assert "gone.jpg" in export_copy(tmp_path, tmp_path / "out.xml").warnings[0]
    image = ET.parse(tmp_path / "out.xml").find("image")
    assert (image.get("width"), image.get("height")) == ("16", "12")


def test_masks_beside_a_coco_file_do_not_hide_its_images(tmp_path):
    lay_out(SAMPLES["coco"].lay_out(tmp_path), {}, [f"annotations/panoptic_val2017/{n}.png" for n in "abcd"])
    collection = read(tmp_path)
    assert collection.root == tmp_path / "val2017" and tags_of(collection)["b.jpg"] == ["cat"]


def test_vocs_lists_give_classes_and_splits(tmp_path):
    lists = {"train": "a\nc\n", "val": "b\n", "dog_train": "a  1\nc -1\n", "cat_val": "b  0\n"}
    files = {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}
    collection = read(lay_out(tmp_path, files, [f"JPEGImages/{n}.jpg" for n in "abcd"]))
    assert [item.tags for item in collection.items] == [("dog",), ("cat",), (), ()]
    assert collection.splits["val"] == ("JPEGImages/b.jpg",) and "d.jpg" in messages(collection)


def test_celeba_keeps_its_alignment_and_takes_its_splits_from_the_partition(tmp_path):
    files = {
        "list_attr_celeba.txt": "2\r\nBangs Smiling \r\n1.jpg -1  1\r\n2.jpg  1 -1\r\n",
        "list_eval_partition.txt": "1.jpg 0\n2.jpg 2\n",
    }
    collection = read(lay_out(tmp_path, files, ["img/1.jpg", "img/2.jpg"]))
    assert (collection.splits, collection.problems) == ({"train": ("img/1.jpg",), "test": ("img/2.jpg",)}, [])
    export_in_place(tmp_path, {"img/1.jpg": Edit(add=("Bangs",), remove=("Smiling",))})
    assert contents(tmp_path)["list_attr_celeba.txt"].endswith(b"\r\n1.jpg  1 -1\r\n2.jpg  1 -1\r\n")


def test_the_yaml_that_is_opened_names_the_classes(tmp_path):
    files = {"cars.yaml": "names: [bus, van]", "pets.yaml": "names: [cat, dog]", "labels/a.txt": "1" + BOX}
    lay_out(tmp_path, files, ["images/a.jpg"])
    assert tags_of(read(tmp_path / "pets.yaml")) == {"images/a.jpg": ["dog"]}
    with pytest.raises(ChoiceNeeded, match=r"cars\.yaml"):
        read(tmp_path)


def test_a_yaml_leads_to_its_data_set(tmp_path):
    files = {
        "cfg/pets.yaml": "path: ../pets\ntrain: images/train\nnames: [cat]",
        "pets/labels/train/a.txt": "0" + BOX,
    }
    collection = read(lay_out(tmp_path, files, ["pets/images/train/a.jpg"]) / "cfg/pets.yaml")
    assert (collection.root, tags_of(collection)) == (tmp_path / "pets", {"images/train/a.jpg": ["cat"]})
