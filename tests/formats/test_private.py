"""Copied images hold no position and nothing that was removed. ExifTool writes and reads the metadata."""

import json
import struct
import zipfile

import pytest
from PIL import Image, ImageCms

import tagfix
from formats.exiftool import exiftool, needs_exiftool
from formats.files import contents, lay_out, picture, read, tags_of
from formats.samples import SAMPLES, jpeg, xmp
from formats.test_image_files import frames, saved
from tagfix.images import load_image
from tagfix_app.cli.app import run_command

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
KINDS = {
    "a.jpg": saved("JPEG", icc_profile=PROFILE, progressive=True),
    "b.jpg": saved("MPO", 2),
    "c.png": saved("PNG", icc_profile=PROFILE),
    "d.webp": saved("WEBP", icc_profile=PROFILE),
    "e.tif": saved("TIFF", 2, icc_profile=PROFILE),
}
KEPT = {"EXIF:Orientation#": 6, "EXIF:Artist": "Ann Lee", "XMP:Rating": 4, "XMP:Subject": "dog"}
PRIVATE = [
    *("-EXIF:GPSLatitude=48.1", "-XMP:GPSLongitude=11.5", "-XMP:LocationShown={GPSLatitude=48.1}"),
    *(f"-{field}=Jane Private" for field in ("XMP:Subject", "IPTC:Keywords", "XPKeywords", "PersonInImage")),
    *(f"-{field}=with jane_private" for field in ("EXIF:UserComment", "IPTC:Headline", "Comment")),
    *("-HierarchicalSubject=People|Jane Private", "-XMP-pdf:Keywords=long forgotten"),
]


def table(*images):
    return {"tags.csv": "image,tags\n" + "".join(f'{image},"dog, Jane Private"\n' for image in images)}


def exported(folder, **how):
    with tagfix.open(folder) as project:
        if "Jane Private" in [tag.name for tag in project.tags()]:
            project.vocabulary.delete(["Jane Private"])
        return project.export(folder.with_name("out"), **{"with_images": True} | how)


def with_position():
    exif = Image.Exif()
    exif[274] = 6
    exif[0x8825] = {1: "N", 2: (48.0, 6.0, 0.0)}
    return exif.tobytes()


@needs_exiftool
@pytest.mark.parametrize("format", ["huggingface", "embedded"])
def test_a_copy_keeps_its_picture_and_its_other_fields_and_nothing_private(tmp_path, format):
    folder = lay_out(tmp_path / "in", KINDS | table(*KINDS))
    fields = [f"-{name}={value}" for name, value in KEPT.items()]
    exiftool("-overwrite_original", "-m", *fields, *PRIVATE, *(folder / name for name in KINDS))
    before = contents(folder)
    exported(folder / "tags.csv", format=format)
    for found in json.loads(
        exiftool("-j", "-a", "-G", "-n", "-ee", *(folder / "out" / name for name in KINDS))
    ):
        assert {name: found[name.removesuffix("#")] for name in KEPT} == KEPT
        assert "ExifTool:Warning" not in found
        assert "ICC_Profile:ProfileDescription" in found or found["File:FileName"] == "b.jpg"
        assert not [each for each in found.items() if "GPS" in each[0] or "forgotten" in str(each[1])]
        assert "jane" not in str(found).lower()
    for name in KINDS:
        copy = (folder / "out" / name).read_bytes()
        assert frames(copy) == frames(before[name]) and (folder / name).read_bytes() == before[name]
        assert b"jane" not in copy.replace(b"\0", b"").lower()


@pytest.mark.parametrize("name", KINDS)
def test_an_image_with_nothing_private_keeps_its_bytes(tmp_path, name):
    exported(lay_out(tmp_path / "in", {name: KINDS[name]} | table(name)))
    assert contents(tmp_path / "out")[name] == KINDS[name]


VIDEO = b"\0\0\0\x18ftypmp42\xa9xyz\0\x11\x15\xc7+48.1000+011.5000/"
HIDDEN = {
    "in a motion photo's video": saved("JPEG") + VIDEO,
    "in an appended picture": saved("JPEG") + saved("JPEG", exif=with_position()),
    "in damaged Exif data": saved("JPEG", exif=with_position().replace(b"\0\2\0\1\0\2", b"\7\2\0\1\0\2")),
    "in damaged XMP": saved("JPEG", xmp=b"<x:xmpmeta><dc:subject>Jane Private"),
}


@pytest.mark.parametrize("data", HIDDEN.values(), ids=HIDDEN)
def test_what_hides_elsewhere_in_a_jpeg_goes_too(tmp_path, data):
    exported(lay_out(tmp_path, {"a.jpg": data} | table("a.jpg")) / "tags.csv")
    copy = contents(tmp_path / "out")["a.jpg"]
    assert not [mark for mark in (b"+48.1", b"Jane", struct.pack(">II", 48, 1)) if mark in copy]
    assert load_image(tmp_path / "out/a.jpg") == load_image(tmp_path / "a.jpg")


UNWRITABLE = {
    "a.avif": saved("AVIF", exif=with_position()),
    "b.avif": saved("AVIF", xmp=xmp(dc_subject=["Jane Private"]).encode()),
    "c.nef": with_position()[6:] + picture(),
    "d.raf": b"FUJIFILMCCD-RAW " + saved("JPEG", exif=with_position()),
    "e.gif": saved("GIF", comment="Jane Private"),
}


@pytest.mark.parametrize("name", UNWRITABLE)
def test_a_file_that_cannot_be_cleaned_is_refused_unless_metadata_is_to_be_kept(tmp_path, name, capsys):
    files = {name: UNWRITABLE[name], "clean.avif": saved("AVIF")}
    folder = lay_out(tmp_path / "in", files | table(*files))
    with pytest.raises(tagfix.TagfixError, match=rf"^{name}: .*--keep-metadata"):
        exported(folder, dry_run=True)
    command = ["export", str(folder), "--out", str(tmp_path / "out"), "--with-images", "--keep-metadata"]
    assert run_command(command) == 0
    assert contents(tmp_path / "out").items() >= files.items()


def test_a_photo_library_keeps_its_keywords_paths_and_captions(tmp_path):
    packet = xmp(dc_subject=["Animals", "dog", "Jane Private"], lr_hierarchicalSubject=["Animals|dog"])
    files = {"a.jpg": jpeg(packet), "b.jpg": jpeg(xmp(dc_subject=["cat"]))}
    files["b.jpg.xmp"] = xmp(dc_subject=["cat"]).replace(
        "<rdf:Description ",
        '<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="48,6N" ',
    )
    files["b_01.jpg.xmp"] = files["b.jpg.xmp"]
    with tagfix.open(
        lay_out(tmp_path / "in", files), options=tagfix.ReadOptions(input_format="xmp")
    ) as project:
        project.export(tmp_path / "out", with_images=True)
    copy = read(tmp_path / "out", input_format="xmp")
    assert tags_of(copy) == {"a.jpg": ["dog", "Jane Private"], "b.jpg": ["cat"]}
    assert copy.parents == {"dog": ("Animals",)} and contents(tmp_path / "out")["a.jpg"] == files["a.jpg"]
    assert contents(tmp_path / "out").keys() == files.keys()
    assert not [name for name, data in contents(tmp_path / "out").items() if b"GPS" in data]


@pytest.mark.parametrize("name", SAMPLES)
def test_no_tag_file_of_a_copy_names_a_deleted_tag(tmp_path, name):
    with tagfix.open(SAMPLES[name].lay_out(tmp_path / "in")) as project:
        project.vocabulary.delete(["beach"])
        project.export(tmp_path / "out", with_images=True)
    files = contents(tmp_path / "out")
    for workbook in (tmp_path / "out").rglob("*.xlsx"):
        with zipfile.ZipFile(workbook) as parts:
            files |= {part: parts.read(part) for part in parts.namelist()}
    assert [file for file, data in files.items() if b"beach" in data] == []
    assert {tag for item in read(tmp_path / "out").items for tag in item.tags} == {"dog", "cat"}


def test_masks_and_other_captions_come_along_unless_they_hold_removed_text(tmp_path):
    lines = {"a": "dog, Jane Private", "b": "dog, owl", "c": "dog, hot dog", "d": "dog, sea\nBob at the sea."}
    captions = {"a": "A hot dog.", "b": "An owl with JANE private.", "c": "A hot dog.", "d": "Bob swims."}
    files = {f"{n}.txt": lines[n] + "\n" for n in lines} | {f"{n}.caption": captions[n] for n in captions}
    masks = {"a-masklabel.png": picture("PNG"), "masks/b.png": picture("PNG")}
    folder = lay_out(tmp_path / "in", files | masks | {"a.json": "{}"}, [f"{n}.jpg" for n in lines])
    options = tagfix.ReadOptions(sidecar_extension=".txt", layout="tags-text")
    with tagfix.open(folder, options=options) as project:
        project.vocabulary.delete(["Jane Private"])
        project.review([tagfix.Verdict("c.jpg", "dog", "no")])
        project.edit.caption("d.jpg", "A man at the sea.")
        project.export(in_place=True)
        plan = project.export(tmp_path / "out", with_images=True)
    further = {name for name in contents(tmp_path / "out") if not name.endswith((".txt", ".jpg"))}
    assert further == {"a.caption", "c.caption", *masks}
    assert plan.losses == [
        "2 other captions with text that was removed: b.caption, d.caption.",
        "1 other file beside the images: a.json.",
    ]
