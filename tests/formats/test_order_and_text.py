"""A new order of tags and a new caption reach every format that can hold them, and are a loss elsewhere."""

import json

import pytest

from formats.files import contents, export_copy, export_in_place, lay_out, read, tags_of
from formats.samples import SAMPLES, choices
from tagfix.formats import WRITABLE_FORMATS
from tagfix.formats.common.edits import Edit
from tagfix.formats.registry import format_named

WRITABLE = [
    name
    for name, sample in SAMPLES.items()
    if format_named(sample.format).rewrite
    and (format_named(sample.format).file_name or format_named(sample.format).reads_images)
]
COLUMN_PER_TAG = {"roboflow", "xlsx-wide", "celeba"}
WITHOUT_TEXT = {"cvat", "fiftyone", "celeba"}
CAPTION = 'A "dog", at <sea> & café'


def texts_of(collection):
    return {item.path: item.text for item in collection.items}


@pytest.mark.parametrize("name", WRITABLE)
def test_a_new_order_is_written_or_named_as_lost(tmp_path, name):
    SAMPLES[name].lay_out(tmp_path)
    edits = {"a.jpg": Edit(order=("beach", "dog")), "d.jpg": Edit(add=("cat",), pinned=("cat",))}
    plan = export_in_place(tmp_path, edits)
    tags = tags_of(read(tmp_path))
    if name in COLUMN_PER_TAG:
        assert "order of tags of 2 images" in plan.losses[0] and tags["d.jpg"] == ["dog", "cat"]
    else:
        assert (tags["a.jpg"], tags["d.jpg"], plan.losses) == (["beach", "dog"], ["cat", "dog"], [])


@pytest.mark.parametrize("name", WRITABLE)
def test_a_caption_is_added_changed_and_removed_or_named_as_lost(tmp_path, name):
    before = read(SAMPLES[name].lay_out(tmp_path))
    for text in (CAPTION, "Two\nlines", ""):
        plan = export_in_place(tmp_path, {"a.jpg": Edit(text=text), "c.jpg": Edit(text=text)})
        if SAMPLES[name].format in WITHOUT_TEXT:
            assert not plan.files and (not text or "text of 2 images" in plan.losses[0])
        else:
            assert texts_of(read(tmp_path)) == texts_of(before) | {"a.jpg": text, "c.jpg": text}
            assert (tags_of(read(tmp_path)), plan.losses) == (tags_of(before), [])


@pytest.mark.parametrize("format", [name for name in WRITABLE_FORMATS if name != "sidecar"])
def test_a_copy_has_the_order_and_the_caption_or_names_their_loss(tmp_path, format):
    source = SAMPLES["cvat" if format == "huggingface" else "jsonl"].lay_out(tmp_path / "in")
    edit = Edit(add=("cat",), pinned=("cat",), order=("dog", "beach"), text=CAPTION)
    losses = " ".join(export_copy(source, tmp_path / "out", format, {"a.jpg": edit}).losses)
    options = {} if format == "embedded" else {"images": str(read(source).root)}
    item = read(tmp_path / "out", **options).items[0]
    assert (item.tags == ("cat", "dog", "beach")) != ("order" in losses) and ("order" in losses) == (
        format == "csv-wide"
    )
    assert (item.text == CAPTION) != ("text of 1 image" in losses)


def test_a_row_moves_with_its_tag(tmp_path):
    lay_out(tmp_path, {"t.csv": "image,tag,by\na.jpg,dog,Ann\nb.jpg,cat,Bo\na.jpg,sea,Cy\n"})
    export_in_place(tmp_path, {"a.jpg": Edit(pinned=("sea",))})
    assert contents(tmp_path)["t.csv"] == b"image,tag,by\na.jpg,sea,Cy\nb.jpg,cat,Bo\na.jpg,dog,Ann\n"


def test_an_image_that_is_listed_twice_keeps_one_caption(tmp_path):
    lines = [json.dumps({"file_name": "a.jpg", "tags": ["dog"], "caption": text}) for text in ("One", "Two")]
    export_in_place(lay_out(tmp_path, {"metadata.jsonl": "\n".join(lines)}), {"a.jpg": Edit(text="New")})
    assert texts_of(read(tmp_path)) == {"a.jpg": "New"}


def test_label_studio_text_changes_where_it_was_typed(tmp_path):
    typed = {"type": "textarea", "from_name": "note", "value": {"text": ["A dgo"]}}
    task = {"data": {"image": "a.jpg", "text": "Title"}, "annotations": [{"result": [choices("dog"), typed]}]}
    export_in_place(lay_out(tmp_path, {"t.json": json.dumps([task])}), {"a.jpg": Edit(text="Title\nA dog")})
    assert (tmp_path / "t.json").read_text() == json.dumps([task]).replace("dgo", "dog")
