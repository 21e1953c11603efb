import io
import json
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from formats.files import export_copy, export_in_place, lay_out, messages, picture, read, tag_sets, tags_of
from formats.samples import SAMPLES, jpeg, xmp
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.edits import Edit

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")


def photos(folder, **packets):
    return lay_out(
        folder, {f"{name}.xmp": packet for name, packet in packets.items()}, [f"{n}.jpg" for n in packets]
    )


def exiftool(*arguments):
    return subprocess.run(["exiftool", *map(str, arguments)], check=True, capture_output=True).stdout


def test_flat_keywords_and_the_hierarchy_are_both_read(tmp_path):
    text = '<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Rex</rdf:li></rdf:Alt></dc:title>'
    packet = xmp(
        text, ' dc:description="At sea"', dc_subject=["sea"], lr_hierarchicalSubject=["Animals|Pets|Dog"]
    )
    collection = read(photos(tmp_path, p=packet))
    assert collection.items[0][1:3] == (("sea", "Dog"), "Rex\nAt sea")
    assert collection.parents == {"Dog": ("Animals", "Pets"), "Pets": ("Animals",)}


def test_parts_repeated_flat_count_once_and_internal_tags_are_kept(tmp_path):
    packet = xmp(
        dc_subject=["Animals", "Dog", "darktable", "format", "orf"],
        lr_hierarchicalSubject=["Animals|Dog", "darktable|format|orf"],
    )
    collection = read(photos(tmp_path, p=packet))
    assert tags_of(collection) == {"p.jpg": ["Dog", "darktable|format|orf"]}
    assert (collection.internal_tags, collection.parents) == ({"darktable|format|orf"}, {"Dog": ("Animals",)})
    export_in_place(tmp_path, {"p.jpg": Edit(remove=("Dog",))})
    rest = xmp(dc_subject=["darktable", "format", "orf"], lr_hierarchicalSubject=["darktable|format|orf"])
    assert (tmp_path / "p.xmp").read_text() == rest


def test_leaves_that_clash_are_named_by_their_paths(tmp_path):
    photos(
        tmp_path, p=xmp(digiKam_TagsList=["Cats/Jaguar"]), q=xmp(lr_hierarchicalSubject=["Cars|Jaguar|XJ"])
    )
    assert read(tmp_path).parents["XJ"] == ("Cars", "Cars|Jaguar")
    export_in_place(tmp_path, {"q.jpg": Edit(add=("Cats|Jaguar",))})
    assert tag_sets(read(tmp_path)) == {"p.jpg": {"Cats|Jaguar"}, "q.jpg": {"XJ", "Cats|Jaguar"}}


def test_a_slash_within_a_keyword_is_no_level(tmp_path):
    photos(tmp_path, p=xmp(dc_subject=["AC/DC"], digiKam_TagsList=["Music/AC/DC"]))
    assert read(tmp_path).parents == {"AC/DC": ("Music",)}


def test_an_added_tag_keeps_its_path_and_hides_no_flat_keyword(tmp_path):
    photos(tmp_path, p=xmp(lr_hierarchicalSubject=["Animals|Dog"]), q=xmp(dc_subject=["sea", "Animals"]))
    export_in_place(tmp_path, {"q.jpg": Edit(add=("Dog",)), "p.jpg": Edit(rename={"Dog": "Hound"})})
    expected = xmp(
        dc_subject=["sea", "Animals", "Dog"], lr_hierarchicalSubject=["sea", "Animals", "Animals|Dog"]
    )
    assert (tmp_path / "q.xmp").read_text().split() == expected.split()
    assert "Animals|Hound" in (tmp_path / "p.xmp").read_text()


def test_a_removal_reaches_every_field(tmp_path):
    categories = "&lt;Categories>&lt;Category Assigned='1'>Dog&lt;/Category>&lt;/Categories>"
    fields = {"digiKam_TagsList": ["Pets/Dog"], "MicrosoftPhoto_LastKeywordXMP": ["Pets/Dog"]}
    packet = xmp(
        "",
        f' acdsee:categories="{categories}"',
        dc_subject=["Dog"],
        lr_hierarchicalSubject=["Pets|Dog"],
        **fields,
    )
    export_in_place(photos(tmp_path, p=packet), {"p.jpg": Edit(remove=("Dog",))})
    assert "Dog" not in (tmp_path / "p.xmp").read_text()


def test_a_keyword_with_a_comma_is_one_tag_and_is_quoted_or_refused(tmp_path):
    folder = photos(tmp_path / "in", p=xmp(dc_subject=["Paris, France", "sea"]))
    with pytest.raises(TagfixError, match="cannot hold 'Paris, France'"):
        export_copy(folder, tmp_path / "out", "sidecar")
    export_copy(folder, tmp_path / "out.csv")
    assert tags_of(read(tmp_path / "out.csv")) == {"p.jpg": ["Paris, France", "sea"]}


def test_both_kinds_of_sidecar_are_read_and_written(tmp_path):
    lay_out(
        tmp_path, {"p.xmp": xmp(dc_subject=["dog", "sea"]), "p.jpg.xmp": xmp(dc_subject=["dog"])}, ["p.jpg"]
    )
    assert "p.xmp and p.jpg.xmp disagree on sea" in messages(read(tmp_path))
    assert [file.path.name for file in export_in_place(tmp_path, {"p.jpg": Edit(remove=("sea",))}).files] == [
        "p.xmp"
    ]
    export_in_place(tmp_path, {"p.jpg": Edit(rename={"dog": "cat"})})
    assert (tmp_path / "p.xmp").read_text() == (tmp_path / "p.jpg.xmp").read_text() == xmp(dc_subject=["cat"])


def test_a_raw_file_and_its_jpeg_are_one_image(tmp_path):
    lay_out(tmp_path, {"p.ORF": "raw", "p.ORF.xmp": xmp(dc_subject=["dog"]), "q.nef": "raw"}, ["p.JPG"])
    export_in_place(tmp_path, {"q.nef": Edit(add=("cat",))})
    assert tags_of(read(tmp_path)) == {"p.JPG": ["dog"], "q.nef": ["cat"]}
    assert (tmp_path / "q.nef.xmp").exists()


def test_sidecars_and_embedded_keywords_side_by_side(tmp_path):
    lay_out(
        tmp_path, {"p.nef": "raw", "p.xmp": xmp(dc_subject=["dog"]), "q.jpg": jpeg(xmp(dc_subject=["cat"]))}
    )
    with pytest.raises(ChoiceNeeded, match="'xmp', 'embedded'"):
        read(tmp_path)
    for format, written in (("xmp", "q.xmp"), ("embedded", "q.jpg")):
        edits = {"p.nef": Edit(add=(format,)), "q.jpg": Edit(add=("owl",))}
        plan = export_in_place(tmp_path, edits, input_format=format)
        assert {file.path.name for file in plan.files} == {"p.xmp", written}
        assert tags_of(read(tmp_path, input_format=format))["q.jpg"] == ["cat", "owl"]


def test_iptc_is_utf8_when_it_says_so_and_else_as_the_user_says(tmp_path):
    lay_out(
        tmp_path, {"p.jpg": jpeg(None, ["café".encode()], utf8=True), "q.jpg": jpeg(None, [b"th\xe9", b"x"])}
    )
    assert "q.jpg" in messages(read(tmp_path)) and "--encoding" in messages(read(tmp_path))
    export_in_place(tmp_path, {"q.jpg": Edit(add=("né",), remove=("x",))}, encoding="cp1252")
    assert tags_of(read(tmp_path, encoding="cp1252")) == {"p.jpg": ["café"], "q.jpg": ["thé", "né"]}
    assert b"\x02\x19\x00\x02n\xe9" in (tmp_path / "q.jpg").read_bytes()


def test_a_keyword_that_iptc_cut_short_counts_once(tmp_path):
    long = "é" * 31 + "xé" * 9
    lay_out(tmp_path, {"p.jpg": jpeg(xmp(dc_subject=[long]), [long.encode()[:64]], utf8=True)})
    assert tags_of(read(tmp_path)) == {"p.jpg": [long]}


def test_a_truncated_image_keeps_its_tags(tmp_path):
    lay_out(tmp_path, {"p.jpg": jpeg(xmp(dc_subject=["dog"]))[:-20], "q.jpg": b"\xff\xd8"})
    collection = read(tmp_path)
    assert (tags_of(collection)["p.jpg"], collection.unread) == (["dog"], {"q.jpg"})


def test_writing_into_images_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "exiv2", None)
    with pytest.raises(TagfixError, match="'embedded' extra"):
        export_in_place(SAMPLES["iptc"].lay_out(tmp_path), {"a.jpg": Edit(add=("x",))})


@needs_exiftool
def test_exiftool_and_tagfix_read_each_other(tmp_path):
    kinds = {"p.jpg": "JPEG", "q.png": "PNG", "r.webp": "WEBP", "s.tif": "TIFF"}
    lay_out(tmp_path, {name: picture(kind) for name, kind in kinds.items()})
    keywords = [
        "-Subject=Dog",
        "-Subject=sea",
        "-HierarchicalSubject=Pets|Dog",
        "-XMP:Rating=4",
        "-Artist=Ann",
    ]
    exiftool(
        "-overwrite_original",
        *keywords,
        "-IPTC:Keywords=Dog",
        "-IPTC:Keywords=sea",
        "-XPKeywords=Dog;sea",
        tmp_path,
    )
    assert tags_of(read(tmp_path)) == dict.fromkeys(kinds, ["Dog", "sea"])  # noqa: RUF024
    export_in_place(tmp_path, dict.fromkeys(kinds, Edit(add=("café",), remove=("Dog",))))
    export_copy(tmp_path, tmp_path / "out", "xmp")
    for found in json.loads(exiftool("-json", "-r", "-sep", ";", tmp_path)):
        assert found["Subject"] == "sea;café" and "Dog" not in str(found) and "Warning" not in found
        if found["FileType"] != "XMP":
            assert (found["Rating"], found["Artist"]) == (4, "Ann")
            assert found.get("Keywords", "sea;café") == "sea;café"
    for name, kind in kinds.items():
        with Image.open(tmp_path / name) as image:
            assert image.tobytes() == Image.open(io.BytesIO(picture(kind))).tobytes()


def test_a_new_sidecar_is_utf8_whatever_the_others_are(tmp_path):
    lay_out(tmp_path, {"p.xmp": xmp(dc_subject=["thé"]).encode("cp1252")}, ["p.jpg", "q.jpg"])
    export_in_place(tmp_path, {"q.jpg": Edit(add=("thé",))}, encoding="cp1252")
    assert tags_of(read(tmp_path, encoding="cp1252")) == {"p.jpg": ["thé"], "q.jpg": ["thé"]}
