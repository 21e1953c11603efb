"""The JSON of labelme, ExifTool, gallery-dl's sites and Takeout."""

import json

import pytest

from formats.files import export_copy, export_in_place, lay_out, messages, read, tags_of
from tagfix import TagfixError
from tagfix.formats import Edit


def saved(folder, records, images):
    return lay_out(folder, {name: json.dumps(value, indent=2) for name, value in records.items()}, images)


def loaded(path):
    return json.loads(path.read_text())


def labelme(image, **flags):
    sizes = {"imageData": None, "imageHeight": 12, "imageWidth": 16}
    return {"version": "5.4.1", "flags": flags, "shapes": [], "imagePath": image} | sizes


def test_labelmes_flags_are_read_and_written_and_a_new_file_is_one_that_it_opens(tmp_path):
    records = {"a.json": labelme("a.jpg", __ignore__=False, cat=True, dog=False), "b.json": labelme("b.jpg")}
    saved(tmp_path, records, ["a.jpg", "b.jpg", "c.jpg"])
    assert tags_of(read(tmp_path)) == {"a.jpg": ["cat"], "b.jpg": [], "c.jpg": []}
    edits = {"a.jpg": Edit(("dog", "owl", "fox"), ("cat",)), "b.jpg": Edit(("cat",)), "c.jpg": Edit(("dog",))}
    export_in_place(tmp_path, edits)
    wanted = labelme("a.jpg", __ignore__=False, cat=False, dog=True, owl=True, fox=True)
    assert (tmp_path / "a.json").read_text() == json.dumps(wanted, indent=2)
    assert loaded(tmp_path / "b.json") == labelme("b.jpg", cat=True)
    assert loaded(tmp_path / "c.json") == labelme("c.jpg", __ignore__=False, cat=False, dog=True)
    export_in_place(tmp_path, {"b.jpg": Edit(rename={"cat": "lynx"})})
    assert loaded(tmp_path / "b.json") == labelme("b.jpg", lynx=True)


EXIFTOOL = [
    {
        "SourceFile": "./a.jpg",
        "IPTC:Keywords": ["dog", 144],
        "XMP:Subject": ["dog", 144],
        "XMP:HierarchicalSubject": "Animals|dog",
    },
    {"SourceFile": "./b.jpg", "IPTC:Keywords": "Paris, France"},
    {"SourceFile": "./c.jpg"},
]
EDITS = {"a.jpg": Edit(rename={"dog": "hound"}), "b.jpg": Edit(add=("sky",)), "c.jpg": Edit(add=("sky",))}
EDITED = [
    EXIFTOOL[0]
    | {"IPTC:Keywords": ["hound", 144], "XMP:Subject": ["hound", 144]}
    | {"XMP:HierarchicalSubject": ["Animals|hound"]},
    EXIFTOOL[1] | {"IPTC:Keywords": ["Paris, France", "sky"]},
    EXIFTOOL[2] | {"XMP:Subject": ["sky"]},
]


def test_exiftools_sidecars_are_lists_of_one_object(tmp_path):
    saved(tmp_path, {f"{image}.json": [own] for image, own in zip(EDITS, EXIFTOOL, strict=True)}, EDITS)
    collection = read(tmp_path)
    assert tags_of(collection) == {"a.jpg": ["dog", "144"], "b.jpg": ["Paris, France"], "c.jpg": []}
    assert not messages(collection)
    export_in_place(tmp_path, EDITS)
    assert [loaded(tmp_path / f"{image}.json")[0] for image in EDITS] == EDITED


def test_exiftools_list_of_a_whole_folder_is_a_tag_file(tmp_path):
    film = {"SourceFile": "./film.mp4", "XMP:Subject": "sea"}
    saved(tmp_path / "in", {"all.json": [film, *EXIFTOOL]}, EDITS)
    assert tags_of(read(tmp_path / "in")) == {
        "a.jpg": ["dog", "144"],
        "b.jpg": ["Paris, France"],
        "c.jpg": [],
    }
    export_copy(tmp_path / "in", tmp_path / "out", edits=EDITS)
    assert loaded(tmp_path / "out/all.json") == [film, *EDITED]


def test_each_of_gallery_dls_sites_is_read_and_written_in_its_own_way(tmp_path):
    records = {
        "a.jpg": {"category": "gelbooru", "tags": "1girl hello,_world"},
        "b.jpg": {"category": "realbooru", "tags": "blue sky"},
        "c.jpg": {"category": "twitter", "hashtags": ["cat"], "content": "My cat."},
        "d.jpg": {"category": "other", "subcategory": "post", "tags": "red car, road"},
        "e.jpg": {"category": "twitter", "content": "No hashtags."},
    }
    saved(tmp_path, {f"{image}.json": record for image, record in records.items()}, records)
    assert [(item.tags, item.text) for item in read(tmp_path).items] == [
        (("1girl", "hello,_world"), ""),
        (("blue sky",), ""),
        (("cat",), "My cat."),
        (("red car", "road"), ""),
        ((), "No hashtags."),
    ]
    export_in_place(tmp_path, dict.fromkeys(records, Edit(add=("sun",))))
    written = [loaded(tmp_path / f"{image}.json") for image in records]
    assert [record.get("tags") or record["hashtags"] for record in written] == [
        "1girl hello,_world sun",
        "blue sky, sun",
        ["cat", "sun"],
        "red car, road, sun",
        ["sun"],
    ]


@pytest.mark.parametrize("word", ["edited", "bearbeitet", "modifie\u0301", "ha editado", "編集済み"])
def test_takeouts_edited_copies_have_the_originals_people(tmp_path, word):
    def record(name, **more):
        return {"photoTakenTime": {}, "people": [{"name": name}]} | more

    records = {
        "my-dog.png": record("Ann"),
        "my-dog.png(1)": record("Bo"),
        "x.jpg": record("Cy", trashed=True),
    }
    tags = {
        "my-dog.png": ["Ann"],
        f"my-dog-{word}.jpg": ["Ann"],
        f"my-dog-{word}(1).png": ["Bo"],
        "my-dog-2.png": [],
    }
    saved(tmp_path, {f"{name}.json": own for name, own in records.items()}, [*tags, "x.jpg"])
    assert tags_of(read(tmp_path)) == tags


@pytest.mark.parametrize("text", ["", '// flags\n{"flags": {"dog": true}}', '{"flags": {"dog": true,}}'])
def test_sidecars_that_are_all_damaged_do_not_turn_folders_into_classes(tmp_path, text):
    collection = read(lay_out(tmp_path, {"day1/a.json": text}, ["day1/a.png", "day2/b.png"]))
    assert collection.source.format == "json"
    assert not any(tags_of(collection).values())
    assert "day1/a.json" in [problem.path for problem in collection.problems]


def test_text_before_a_tag_files_json_is_named(tmp_path):
    lay_out(tmp_path, {"all.json": '```json\n[{"SourceFile": "a.png", "Subject": "dog"}]\n```'}, ["a.png"])
    with pytest.raises(TagfixError, match="is not valid JSON"):
        read(tmp_path / "all.json")
