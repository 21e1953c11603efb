"""Input past a limit is refused, and nothing is written outside the collection or the target."""

import json
import os
import runpy
import sys
from pathlib import Path

import pytest

from formats.files import export_copy, export_in_place, lay_out, messages, read, tags_of
from formats.samples import SAMPLES, xmp
from tagfix import limits
from tagfix.errors import TagfixError
from tagfix.formats.common import format as common_format
from tagfix.formats.common.edits import Edit
from tagfix.formats.tables import workbook

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
ADD = Edit(add=("owl",))


def line(**fields):
    return json.dumps({"file_name": "a.jpg", "tags": ["dog"]} | fields)


def test_a_sidecar_with_too_many_tags_is_reported(tmp_path):
    assert "limit of 10,000 tags" in messages(read(lay_out(tmp_path, {"a.txt": "x," * 20_000}, ["a.jpg"])))


def test_a_sidecar_over_the_limit_is_reported(tmp_path):
    os.truncate(SAMPLES["kohya"].lay_out(tmp_path) / "a.txt", limits.MAX_SIDECAR_BYTES + 1)
    assert "a.txt: is larger than the limit of 16 MB" in messages(read(tmp_path))


@pytest.mark.parametrize(
    ("module", "limit", "name", "cause"),
    [
        (workbook, "MAX_TAG_FILE_BYTES", "xlsx", "unpacks to more"),
        (common_format, "MAX_TAGS", "jsonl", "different tags"),
    ],
)
def test_a_collection_over_a_limit_is_refused(tmp_path, monkeypatch, module, limit, name, cause):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(TagfixError, match=cause):
        read(SAMPLES[name].lay_out(tmp_path) / next(iter(SAMPLES[name].files)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("metadata.jsonl", line(tags=["x" * 1001]), "limit of 1,000 characters"),
        ("metadata.jsonl", line(tags=list(range(10_001))), "limit of 10,000 tags"),
        ("metadata.jsonl", line(tags=["\ud83d"]), "not valid Unicode"),
        ("metadata.jsonl", '{"a":' + "[" * 100_000, "nests too deep"),
        ("labels.json", '{"labels": {"a":' + "[" * 100_000, "nests too deep"),
        ("annotations.xml", "<annotations>" + "<a>" * 200, "limit of 100 levels"),
        ("annotations.xml", '<!DOCTYPE a [<!ENTITY e "dog">]><annotations>&e;</annotations>', "DOCTYPE"),
        ("t.csv", "image,tags\na.jpg," + "x" * 200_000, "line 2"),
        ("t.xlsx", "not a workbook", "damaged"),
    ],
    ids=range(9),
)
def test_an_outsize_or_damaged_file_is_refused(tmp_path, name, content, cause):
    with pytest.raises(TagfixError, match=f"{name}.*{cause}"):
        read(lay_out(tmp_path, {name: content}) / name)


def test_an_entity_never_brings_in_another_file(tmp_path):
    doctype = '<!DOCTYPE x [<!ENTITY e SYSTEM "other.md">]>'
    packet = doctype + xmp(dc_subject=["X"]).replace(">X<", ">&e;<")
    collection = read(lay_out(tmp_path, {"a.xmp": packet, "other.md": "private"}, ["a.jpg"]))
    assert collection.unread == {"a.jpg"} and "private" not in repr(collection)


@pytest.mark.parametrize("format", ["sidecar", "xmp", "embedded"])
@pytest.mark.parametrize(
    "name", ["../b.jpg", "x/../../b.jpg", "..\\b.jpg", "{}/b.jpg", "C:\\b.jpg", "b\0.jpg"]
)
def test_a_name_in_a_tag_file_cannot_lead_outside_the_target(tmp_path, format, name):
    lay_out(
        tmp_path / "in", {"metadata.jsonl": line() + "\n" + line(file_name=name.format(tmp_path))}, ["a.jpg"]
    )
    with pytest.raises(TagfixError, match=r"outside|NUL"):
        export_copy(tmp_path / "in", tmp_path / "out", format)


@needs_links
@pytest.mark.parametrize(
    ("name", "file"), [("kohya", "a.txt"), ("jsonl", "metadata.jsonl"), ("iptc", "a.jpg")]
)
def test_a_link_that_leads_outside_is_read_but_not_written(tmp_path, name, file):
    folder = SAMPLES[name].lay_out(tmp_path / "in")
    (folder / file).symlink_to((folder / file).rename(tmp_path / file))
    assert tags_of(read(folder))["a.jpg"] == ["dog", "beach"]
    with pytest.raises(TagfixError, match="leads outside"):
        export_in_place(folder, {"a.jpg": ADD})


@needs_links
def test_a_linked_folder_is_read_once_and_never_written(tmp_path):
    folder = SAMPLES["kohya"].lay_out(tmp_path / "in")
    (folder / "more").symlink_to(lay_out(tmp_path / "elsewhere", {}, ["e.jpg"]))
    (folder / "loop").symlink_to(folder)
    assert list(tags_of(read(folder)))[4:] == ["more/e.jpg"]
    with pytest.raises(TagfixError, match="leads outside"):
        export_in_place(folder, {"more/e.jpg": ADD})


@needs_links
def test_sidecars_that_are_links_to_one_file_change_only_together(tmp_path):
    (SAMPLES["kohya"].lay_out(tmp_path) / "c.txt").symlink_to("b.txt")
    with pytest.raises(TagfixError, match="links to one file"):
        export_in_place(tmp_path, {"c.jpg": ADD})
    export_in_place(tmp_path, {"b.jpg": ADD, "c.jpg": ADD})
    assert (tmp_path / "c.txt").is_symlink() and (tmp_path / "b.txt").read_text() == "cat, owl"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode_is_reported(tmp_path):
    collection = read(lay_out(tmp_path, {"a.txt": "dog"}, ["a.jpg", "caf\udce9.jpg"]))
    assert list(tags_of(collection)) == ["a.jpg"] and "caf\ufffd.jpg" in messages(collection)


def test_damaged_files_give_a_result_or_a_clear_error(tmp_path):
    run_case = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/fuzz_formats.py"))["run_case"]
    assert {run_case(seed, tmp_path / str(seed)) for seed in range(200)} >= {"refused", "exported"}
