"""Hugging Face folders and the annotation tools."""

import json

import pytest

from formats.files import export_copy, export_in_place, lay_out, messages, read, tags_of
from formats.samples import SAMPLES, choices
from tagfix.errors import TagfixError
from tagfix.formats.common.edits import Edit


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"tags" : [ "caf\\u00e9" ,"x" ], "n": 1.50', '"tags" : [ "caf\\u00e9" ,"7" ], "n": 1.50'),
        ('"labels":"a,x","caption":"A\u2028B"', '"labels":"a,7","caption":"A\u2028B"'),
        ('"labels":[3]', '"labels":[3, 7]'),
        ('"tags":null', '"tags":["7"]'),
        ('"m":{"tags":["x"]}', '"m":{"tags":["x"]},"tags": ["7"]'),
    ],
)
def test_a_json_line_changes_only_in_its_tags(tmp_path, before, after):
    line = '\n{{"file_name":"a.jpg",{}}}\r\n'.format
    export_in_place(lay_out(tmp_path, {"metadata.jsonl": line(before)}), {"a.jpg": Edit(("7",), ("x",))})
    assert (tmp_path / "metadata.jsonl").read_bytes() == line(after).encode()


@pytest.mark.parametrize(
    "line", ['{"file_name": "b.jpg", ', "[1]", '{"tags": []}', '{"file_name": "b", "tags": {}}']
)
def test_a_malformed_line_is_named(tmp_path, line):
    with pytest.raises(TagfixError, match=r"metadata\.jsonl, line 3"):
        read(lay_out(tmp_path, {"metadata.jsonl": '{"file_name": "a.jpg", "tags": []}\n\n' + line}))


def test_a_long_file_keeps_its_order_and_its_line_numbers(tmp_path):
    lines = "".join(f'{{"file_name": "{n}.jpg", "tags": ["{n}"]}}\n' for n in range(4500))
    collection = read(lay_out(tmp_path, {"metadata.jsonl": lines}))
    assert [item.tags for item in collection.items] == [(str(n),) for n in range(4500)]
    with pytest.raises(TagfixError, match="line 4501"):
        read(lay_out(tmp_path, {"metadata.jsonl": lines + "{,}"}))


def test_spelling_variants_are_never_merged_in_reading(tmp_path):
    tags = ["Dog", "dog", "hot_dog", "hot dog"]
    lay_out(
        tmp_path, {"metadata.jsonl": json.dumps({"file_name": "a.jpg", "tags": tags, "text": "Hi \ud83d"})}
    )
    assert read(tmp_path).items[0][1:3] == (tuple(tags), "Hi \ufffd")


def test_an_image_listed_twice_is_one_and_a_removal_reaches_both_lines(tmp_path):
    lines = '{"file_name": "a.jpg", "tags": ["x"]}\n{"file_name": "./a.jpg", "tags": ["x", "y"]}\n'
    assert "twice" in messages(read(lay_out(tmp_path, {"metadata.jsonl": lines})))
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("x",))})
    assert tags_of(read(tmp_path)) == {"a.jpg": ["y"]}


def test_label_studio_keeps_predictions_and_puts_a_tag_with_its_control(tmp_path):
    first = {"result": [choices("dog", control="animal"), choices("sun", control="weather")]}
    tasks = [
        {"data": {"img": "/data/upload/1/0123abcd-my_dog.jpg", "caption": "Rex"}, "annotations": [first]},
        {
            "data": {"img": "/data/local-files/?d=x/b%20c.jpg"},
            "annotations": [{"was_cancelled": True, "result": [choices("sun")]}],
            "predictions": [first],
        },
    ]
    lay_out(tmp_path, {"export.json": json.dumps(tasks)}, ["x/my dog.jpg", "x/b c.jpg"])
    assert [item[:3] for item in read(tmp_path).items] == [
        ("x/my dog.jpg", ("dog", "sun"), "Rex"),
        ("x/b c.jpg", (), ""),
    ]
    export_in_place(tmp_path, {"x/b c.jpg": Edit(add=("sun",))})
    result = {"value": {"choices": ["sun"]}, "from_name": "weather", "to_name": "img", "type": "choices"}
    tasks[1]["annotations"].append({"ground_truth": False, "result": [result]})
    assert json.loads((tmp_path / "export.json").read_text()) == tasks


def test_cvat_keeps_shapes_and_attributes_and_declares_a_new_label(tmp_path):
    document = (
        "<annotations><meta><job><labels>{}</labels></job></meta><!-- é -->"
        '<image name="a.jpg"><box label="car"/><tag label={}><attribute name="n">1</attribute></tag></image>'
        "</annotations>"
    )
    lay_out(tmp_path, {"annotations.xml": document.format("", "'dog'")}, ["a.jpg"])
    assert tags_of(read(tmp_path)) == {"a.jpg": ["dog"]}
    export_in_place(tmp_path, {"a.jpg": Edit(rename={"dog": "R&D"})})
    label = "<label><name>R&amp;D</name><type>tag</type><attributes></attributes></label>"
    assert (tmp_path / "annotations.xml").read_bytes() == document.format(label, '"R&amp;D"').encode()


def test_fiftyone_indices_stay_indices_and_one_list_makes_lists_of_all(tmp_path):
    labels = {"classes": ["dog", "cat"], "labels": {"a": 0, "b": None, "c": 1, "v1.2": 1}}
    lay_out(
        tmp_path,
        {"labels.json": json.dumps(labels)},
        ["data/a.jpg", "data/b.png", "data/c.jpg", "data/v1.2.jpg"],
    )
    export_in_place(
        tmp_path, {"a.jpg": Edit(add=("cat",)), "b.png": Edit(add=("owl",)), "c.jpg": Edit(remove=("cat",))}
    )
    expected = {"classes": ["dog", "cat", "owl"], "labels": {"a": [0, 1], "b": [2], "c": [], "v1.2": [1]}}
    assert json.loads((tmp_path / "labels.json").read_text()) == expected


def test_open_images_confidence_0_is_a_checked_negative(tmp_path):
    assert read(SAMPLES["open-images"].lay_out(tmp_path)).items[2] == ("c.jpg", (), "", "", ("cat",))
    assert "found absent" in export_copy(tmp_path, tmp_path / "out.csv").losses[0]


def test_coco_captions_are_text(tmp_path):
    captions = {"images": [], "annotations": [{"image_id": ord("a"), "caption": "A dog."}]}
    lay_out(SAMPLES["coco"].lay_out(tmp_path), {"annotations/captions_val2017.json": json.dumps(captions)})
    assert read(tmp_path).items[0][:3] == ("a.jpg", ("dog", "beach"), "A dog.")


def test_yolo_text_beside_the_image_is_no_caption(tmp_path):
    lay_out(
        tmp_path,
        {"a.txt": "1 .5 .5 .1 .1\n0 0 0 1 0 1 1\n", "b.txt": "", "classes.txt": "no\ncat\n"},
        ["a.jpg", "b.jpg"],
    )
    assert [item[:3] for item in read(tmp_path).items] == [("a.jpg", ("cat", "no"), ""), ("b.jpg", (), "")]


def test_class_folders_give_the_tag_and_export_as_a_table(tmp_path):
    folder = lay_out(tmp_path / "in", {}, ["train/dog/1.png", "train/cat/1.png", "test/2.png"])
    export_copy(folder, tmp_path / "out.csv", edits={"test/2.png": Edit(add=("dog",))})
    expected = {"test/2.png": ["dog"], "train/cat/1.png": ["cat"], "train/dog/1.png": ["dog"]}
    assert tags_of(read(tmp_path / "out.csv")) == expected
