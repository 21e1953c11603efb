import json

import pytest

from formats.files import contents, export_copy, export_in_place, lay_out, messages, read, tags_of
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.edits import Edit

CHANGE = Edit(add=("hat",), remove=("smile",), rename={"ann": "anne"})


@pytest.mark.parametrize("options", [{}, {"sidecar_extension": ".json"}])
def test_a_change_reaches_every_field_of_a_booru_post_and_no_other_byte(tmp_path, options):
    before = (
        '{\n  "id": 1.0e2,\n  "tags": [\n    "ann",\n    "smile",\n    "sky"\n  ],\n'
        '  "tag_string": "ann smile sky", "tag_count": 3, "tag_string_general": "smile sky",\n'
        '  "tags_character": ["ann"], "tags_artist": [], "source": "smile"\n}'
    )
    after = (
        '{\n  "id": 1.0e2,\n  "tags": [\n    "anne",\n    "sky",\n    "hat"\n  ],\n'
        '  "tag_string": "anne sky hat", "tag_count": 3, "tag_string_general": "sky hat",\n'
        '  "tags_character": ["anne"], "tags_artist": [], "source": "smile"\n}'
    )
    lay_out(tmp_path, {"a.jpg.json": before}, ["a.jpg", "b.jpg"])
    export_in_place(tmp_path, {"a.jpg": CHANGE, "b.jpg": Edit(add=("sky",), text="Blue.")}, **options)
    assert (tmp_path / "a.jpg.json").read_text() == after
    assert json.loads((tmp_path / "b.jpg.json").read_text()) == {"tags": ["sky"], "caption": "Blue."}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ann smile", "anne hat"),
        ("ann, smile", "anne, hat"),
        ([{"name": "ann"}, {"name": "smile", "id": 2}], [{"name": "anne"}, {"name": "hat"}]),
        ({"character": ["ann"], "general": ["smile"]}, {"character": ["anne"], "general": ["hat"]}),
        ({"character": ["ann", "smile"]}, {"character": ["anne"], "general": ["hat"]}),
    ],
)
def test_each_sites_shape_of_tags_is_kept(tmp_path, before, after):
    lay_out(tmp_path, {"a.jpg.json": json.dumps({"category": "site", "tags": before})}, ["a.jpg"])
    assert tags_of(read(tmp_path)) == {"a.jpg": ["ann", "smile"]}
    export_in_place(tmp_path, {"a.jpg": CHANGE})
    assert json.loads((tmp_path / "a.jpg.json").read_text())["tags"] == after


def test_img2datasets_text_file_repeats_the_caption_and_follows_its_edit(tmp_path):
    record = {"key": "000000", "caption": "Dog, beach", "labels": ["dog"]}
    lay_out(tmp_path, {"0/000000.json": json.dumps(record), "0/000000.txt": "Dog, beach"}, ["0/000000.jpg"])
    collection = read(tmp_path)
    assert (collection.items[0][1:3], collection.problems) == ((("dog",), "Dog, beach"), [])
    export_in_place(tmp_path, {"0/000000.jpg": Edit(text="A dog.")})
    assert json.loads((tmp_path / "0/000000.json").read_text()) == record | {"caption": "A dog."}
    assert (tmp_path / "0/000000.txt").read_text() == "A dog."
    with pytest.raises(ChoiceNeeded, match="no JSON file has a field 'topics'"):
        read(tmp_path, input_format="json", tags_column="topics")


def test_text_sidecars_come_first_and_the_json_files_are_named(tmp_path):
    collection = read(lay_out(tmp_path, {"a.jpg.json": '{"tags": ["x"]}', "a.jpg.txt": "y\n"}, ["a.jpg"]))
    assert tags_of(collection) == {"a.jpg": ["y"]} and "a.jpg.json" in messages(collection)


def test_json_is_never_read_or_written_as_a_list_of_tags(tmp_path):
    lay_out(tmp_path, {"a.txt": '{"tags": ["x"]}', "a.json": "[1"}, ["a.jpg"])
    assert "a.txt: holds JSON" in messages(read(tmp_path))
    assert tags_of(read(tmp_path, input_format="json", sidecar_extension="txt")) == {"a.jpg": ["x"]}
    assert read(tmp_path, sidecar_extension="json").unread == {"a.jpg"}
    with pytest.raises(TagfixError, match="give --input-format json"):
        read(tmp_path, input_format="sidecar", sidecar_extension="json")


def test_an_eagle_library_has_no_thumbnails_and_no_trash(tmp_path):
    records = {
        "images/K1.info": {"tags": ["smile"], "annotation": "Hi"},
        "images/K2.info": {"isDeleted": True},
    }
    files = {f"{folder}/metadata.json": json.dumps(record) for folder, record in records.items()}
    images = ["images/K1.info/a.jpg", "images/K1.info/a_thumbnail.png", "images/K2.info/b.jpg"]
    lay_out(tmp_path, files | {"metadata.json": '{"folders": [], "tagsGroups": []}'}, images)
    collection = read(tmp_path)
    assert ([item[:3] for item in collection.items], collection.problems) == (
        [(images[0], ("smile",), "Hi")],
        [],
    )
    assert "reload the library" in export_in_place(tmp_path, {images[0]: CHANGE}).warnings[0]
    assert contents(tmp_path)["images/K1.info/metadata.json"] == b'{"tags": ["hat"], "annotation": "Hi"}'


def test_takeouts_files_are_found_under_their_cut_and_numbered_names(tmp_path):
    long = "Screenshot_2017-07-05-10-05-26.png"
    names = {
        "a.jpg": "a.jpg.supplemental-metadata.json",
        "a(1).jpg": "a.jpg.supplemental-metadata(1).json",
        "b.jpg": "b.jpg.json",
        long: f"{long}.supplementa.json",
    }
    files = {f"2019/{file}": json.dumps({"people": [{"name": image}]}) for image, file in names.items()}
    folder = lay_out(tmp_path / "in", files, [f"2019/{name}" for name in (*names, "b-edited.jpg")])
    expected = {f"2019/{name}": [name] for name in names} | {"2019/b-edited.jpg": ["b.jpg"]}
    assert tags_of(collection := read(folder)) == expected and not collection.problems
    with pytest.raises(TagfixError, match="only reads takeout"):
        export_in_place(folder, {"2019/a.jpg": CHANGE})
    export_copy(folder, tmp_path / "out", "json")
    assert tags_of(read(tmp_path / "out", images=str(folder))) == expected


def test_a_new_file_has_the_encoding_that_the_collection_is_read_with(tmp_path):
    lay_out(tmp_path, {"a.jpg.json": '{"tags": ["dog"]}'}, ["a.jpg", "b.jpg"])
    export_in_place(tmp_path, {"b.jpg": Edit(add=("café",))}, encoding="cp1252")
    assert tags_of(read(tmp_path, encoding="cp1252"))["b.jpg"] == ["café"]
