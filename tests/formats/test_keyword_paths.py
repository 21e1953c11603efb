"""New paths, the names of faces and the spelling of accents, in every field of a file."""

import json
import unicodedata

import pytest

from formats.exiftool import exiftool, needs_exiftool
from formats.files import contents, export_in_place, lay_out, read, tags_of
from formats.samples import choices, jpeg, xmp
from tagfix.formats.common.edits import Edit

FACES = """<mwg-rs:Regions xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/"
 rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>
<rdf:li rdf:parseType="Resource"><mwg-rs:Name>Ann</mwg-rs:Name><mwg-rs:Type>Face</mwg-rs:Type></rdf:li>
<rdf:li><rdf:Description mwg-rs:Name="Bo" mwg-rs:Type="Face"/></rdf:li>
</rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>
<MP:RegionInfo xmlns:MP="http://ns.microsoft.com/photo/1.2/" rdf:parseType="Resource"
 xmlns:MPRI="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"
 xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#"><MPRI:Regions><rdf:Bag>
<rdf:li MPReg:PersonDisplayName="Ann" MPReg:Rectangle="0.1, 0.1, 0.2, 0.2"/>
</rdf:Bag></MPRI:Regions></MP:RegionInfo>
<Iptc4xmpExt:PersonInImage xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">
<rdf:Bag><rdf:li>Ann</rdf:li><rdf:li>Bo</rdf:li></rdf:Bag></Iptc4xmpExt:PersonInImage>"""
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "Cão") for form in ("NFC", "NFD"))


def in_every_field(*path):
    return xmp(dc_subject=path, lr_hierarchicalSubject=["|".join(path)], digiKam_TagsList=["/".join(path)])


@pytest.mark.parametrize("path", [("Places", "Italia", "Rome"), ("Places", "Rome"), ("EU", "Italy", "Rome")])
def test_a_new_path_reaches_every_field(tmp_path, path):
    lay_out(tmp_path, {"a.xmp": in_every_field("Places", "Italy", "Rome")}, ["a.jpg"])
    export_in_place(tmp_path, {"a.jpg": Edit(paths={"Rome": path})})
    assert (tmp_path / "a.xmp").read_text() == in_every_field(*path)


def test_a_path_that_grows_keeps_each_renamed_part_in_its_place(tmp_path):
    def packet(flat, path):
        copy = "<pdf:Keywords xmlns:pdf='http://ns.adobe.com/pdf/1.3/'>{}</pdf:Keywords>"
        return xmp(copy.format(", ".join(flat[:2])), dc_subject=flat, lr_hierarchicalSubject=[path])

    lay_out(tmp_path, {"a.xmp": packet(["Italy", "Rome"], "Italy|Rome")}, ["a.jpg"])
    export_in_place(tmp_path, {"a.jpg": Edit(paths={"Rome": ("EU", "Italia", "Rome")})})
    assert (tmp_path / "a.xmp").read_text() == packet(["Italia", "Rome", "EU"], "EU|Italia|Rome")


def test_an_empty_column_with_a_decomposed_accent_takes_the_tag(tmp_path):
    lay_out(tmp_path, {"t.csv": f"image,cat,{DECOMPOSED}\na.jpg,1,0\nb.jpg,0,0\n"})
    export_in_place(tmp_path, {"b.jpg": Edit(add=(COMPOSED,))})
    assert contents(tmp_path)["t.csv"].decode() == f"image,cat,{DECOMPOSED}\na.jpg,1,0\nb.jpg,0,1\n"


@needs_exiftool
def test_exiftool_reads_a_new_path_within_an_image(tmp_path):
    image = jpeg(in_every_field("Places", "Italy", "Rome"), [b"Places", b"Italy", b"Rome"])
    path = ("Places", "Italia", "Rome")
    export_in_place(lay_out(tmp_path, {"a.jpg": image}), {"a.jpg": Edit(paths={"Rome": path})})
    (found,) = json.loads(exiftool("-json", tmp_path / "a.jpg"))
    assert found["Subject"] == found["Keywords"] == list(path)
    assert (found["HierarchicalSubject"], found["TagsList"]) == ("|".join(path), "/".join(path))


def test_a_new_path_reaches_a_label_studio_taxonomy(tmp_path):
    def tasks(*path):
        result = choices() | {"type": "taxonomy", "value": {"taxonomy": [path]}}
        return json.dumps([{"data": {"image": "a.jpg"}, "annotations": [{"result": [result]}]}])

    lay_out(tmp_path, {"t.json": tasks("Italy", "Rome")})
    export_in_place(tmp_path, {"a.jpg": Edit(paths={"Rome": ("Italia", "Rome")})})
    assert (tmp_path / "t.json").read_text() == tasks("Italia", "Rome")


@pytest.mark.parametrize(
    "fields",
    [
        {"dc_subject": ["Italy", "Rome", "sea"], "lr_hierarchicalSubject": ["Italy|Rome", "sea"]},
        {"dc_subject": ["Rome"], "lr_hierarchicalSubject": ["Italy|Rome", "sea"]},
    ],
)
def test_an_added_keyword_reads_back_last(tmp_path, fields):
    export_in_place(lay_out(tmp_path, {"a.xmp": xmp(**fields)}, ["a.jpg"]), {"a.jpg": Edit(add=("Italy",))})
    assert tags_of(read(tmp_path)) == {"a.jpg": ["Rome", "sea", "Italy"]}


@needs_exiftool
@pytest.mark.parametrize(
    ("faces", "regions", "windows", "people"),
    [
        ({"Ann": "Anna"}, ["Anna", "Bo"], "Anna", ["Anna", "Bo"]),
        ({"Ann": "Bo", "Bo": "Ann"}, ["Bo", "Ann"], "Bo", ["Bo", "Ann"]),
        ({"Ann": "Bo"}, ["Bo", "Bo"], "Bo", "Bo"),
        ({"Ann": ""}, "Bo", "", "Bo"),
    ],
)
def test_exiftool_reads_the_new_names_of_faces(tmp_path, faces, regions, windows, people):
    lay_out(tmp_path, {"a.xmp": xmp(FACES, dc_subject=["sea"])}, ["a.jpg"])
    assert read(tmp_path).faces == {"a.jpg": ("Ann", "Bo")}
    export_in_place(tmp_path, {"a.jpg": Edit(faces=faces)})
    (found,) = json.loads(exiftool("-json", tmp_path / "a.xmp"))
    assert (found["RegionName"], found["RegionPersonDisplayName"]) == (regions, windows)
    assert (found["PersonInImage"], found["RegionType"]) == (people, ["Face", "Face"])


@pytest.mark.parametrize(
    "file",
    [
        lambda tags: {"a.txt": ", ".join(tags[0]), "b.txt": ", ".join(tags[1])},
        lambda tags: {"a.xmp": xmp(dc_subject=tags[0]), "b.xmp": xmp(dc_subject=tags[1])},
        lambda tags: {"t.csv": f"image,tags\na.jpg,{';'.join(tags[0])}\nb.jpg,{';'.join(tags[1])}\n"},
    ],
)
def test_decomposed_accents_are_read_composed_and_written_as_the_files_have_them(tmp_path, file):
    lay_out(tmp_path, file([["sea", DECOMPOSED], ["sky", "sun"]]), ["a.jpg", "b.jpg"])
    assert tags_of(read(tmp_path))["a.jpg"] == ["sea", COMPOSED]
    export_in_place(tmp_path, {"a.jpg": Edit(rename={COMPOSED: "dog"}), "b.jpg": Edit(add=(COMPOSED,))})
    for name, text in file([["sea", "dog"], ["sky", "sun", DECOMPOSED]]).items():
        assert contents(tmp_path)[name].decode() == text


def test_both_spellings_of_a_parent_are_one_branch(tmp_path):
    files = {"a.xmp": in_every_field(COMPOSED, "Rex"), "b.xmp": in_every_field(DECOMPOSED, "Rex")}
    collection = read(lay_out(tmp_path, files, ["a.jpg", "b.jpg"]))
    assert (tags_of(collection), collection.parents) == (
        {"a.jpg": ["Rex"], "b.jpg": ["Rex"]},
        {"Rex": (COMPOSED,)},
    )
