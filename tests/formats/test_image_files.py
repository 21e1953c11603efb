"""Writing into an image changes its tags and nothing else, or leaves it alone."""

import io
import json
import random
import struct
import zlib

import pytest
from PIL import Image, PngImagePlugin

from formats.exiftool import exiftool, needs_exiftool
from formats.files import export_copy, export_in_place, lay_out, picture, read, tags_of
from formats.samples import jpeg, xmp
from tagfix.formats.common.edits import Edit
from tagfix.formats.keywords.containers import Blocks, UnsafeToWrite, with_blocks
from tagfix.formats.keywords.containers import jpeg as jpeg_container

DOG = xmp(dc_subject=["dog"])
XMP_NAME = b"http://ns.adobe.com/xap/1.0/\0"


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def saved(format, frames=1, mode="RGB", **options):
    noise = random.Random(0)
    first, *rest = (Image.frombytes(mode, (24, 16), noise.randbytes(384 * len(mode))) for _ in range(frames))
    first.save(
        out := io.BytesIO(), format, **({"save_all": True, "append_images": rest} if rest else {}), **options
    )
    return out.getvalue()


def frames(data):
    with Image.open(io.BytesIO(data)) as image:
        count = getattr(image, "n_frames", 1)
        return [image.seek(number) or image.convert("RGBA").tobytes() for number in range(count)]


KINDS = {
    "gain-map.jpg": saved("MPO", 2, xmp=DOG.encode()),
    "pair.jpg": saved("MPO", 2),
    "progressive.jpg": saved("JPEG", progressive=True),
    "animated.png": saved("PNG", 3),
    "lossy.webp": saved("WEBP"),
    "alpha.webp": saved("WEBP", mode="RGBA", lossless=True),
    "animated.webp": saved("WEBP", 2),
    "pages.tif": saved("TIFF", 5, compression="tiff_lzw"),
    "big.tif": saved("TIFF", big_tiff=True),
}


@pytest.mark.parametrize("name", KINDS)
def test_every_picture_in_a_file_and_what_follows_them_stay(tmp_path, name):
    lay_out(tmp_path, {name: KINDS[name] + b"a motion photo's video"})
    for edit in (Edit(add=("sea", "été")), Edit(add=("x" * 200,)), Edit(remove=("sea", "dog", "x" * 200))):
        assert not export_in_place(tmp_path, {name: edit}, input_format="embedded").skipped
        data = (tmp_path / name).read_bytes()
        assert frames(data) == frames(KINDS[name]) and b"a motion photo's video" in data
    assert tags_of(read(tmp_path)) == {name: ["été"]}
    assert b"xxxxxxxx" not in data


def test_a_writer_that_broke_the_second_picture_would_be_caught(monkeypatch):
    monkeypatch.setattr(jpeg_container, "_with_index_mended", lambda old, new: new)
    with pytest.raises(UnsafeToWrite, match="other parts of it would change"):
        with_blocks(KINDS["gain-map.jpg"], Blocks(xmp(dc_subject=["dog", "sea"]).encode()))


def with_preview_in_maker_note():
    def file(offset):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x927C] = b"maker" + struct.pack("<I", offset)
        return picture()[:2] + segment(0xE1, exif.tobytes()) + jpeg(DOG)[2:]

    return file(len(file(0)) - 12) + picture()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_preview_in_maker_note(), "other parts of it would change"),
        (jpeg(DOG)[:20] + segment(0xEB, b"JP\0\1jumbjumdc2pa") + jpeg(DOG)[20:], "Content Credentials"),
        (jpeg(DOG)[:20] + segment(0xE1, XMP_NAME + DOG.encode()) + jpeg(DOG)[20:], "more than one XMP"),
        (jpeg(xmp("<xmp:Note>" + "n" * (65_470 - len(DOG)) + "</xmp:Note>", dc_subject=["dog"])), "64 KB"),
    ],
    ids=["preview", "signed", "two packets", "full"],
)
def test_an_image_that_would_be_harmed_is_left_and_a_sidecar_is_offered(tmp_path, data, cause):
    folder = lay_out(tmp_path / "in", {"a.jpg": data, "b.jpg": jpeg(DOG)})
    edits = dict.fromkeys(["a.jpg", "b.jpg"], Edit(add=("sea",)))
    plan = export_in_place(folder, edits)
    assert cause in plan.skipped["a.jpg"] and "--format xmp" in plan.skipped["a.jpg"]
    assert (folder / "a.jpg").read_bytes() == data and tags_of(read(folder))["b.jpg"] == ["dog", "sea"]
    plan = export_copy(folder, tmp_path / "out", "embedded", edits, input_format="xmp")
    assert "a.jpg cannot take tags safely" in plan.losses[-1]
    assert "sea" in (tmp_path / "out/a.jpg.xmp").read_text()


def test_damaged_files_are_refused_or_keep_their_pictures():
    chance, blocks = random.Random(1), Blocks(xmp(dc_subject=["sea"]).encode())
    written = 0
    for data in [*KINDS.values()] * 60:
        damaged = bytearray(data[: chance.choice([len(data), chance.randrange(len(data))])] or b"\0")
        damaged[chance.randrange(min(len(damaged), 200))] = chance.randrange(256)
        try:
            written += b"sea" in with_blocks(bytes(damaged), blocks)
        except UnsafeToWrite:
            continue
    assert 100 < written < 540


def test_xmp_in_utf16_is_read_and_stays_so(tmp_path):
    for name, codec in (("a.jpg", "utf-16-be"), ("b.jpg", "utf-16-le")):
        lay_out(
            tmp_path, {name: picture()[:20] + segment(0xE1, XMP_NAME + DOG.encode(codec)) + picture()[20:]}
        )
        export_in_place(tmp_path, {name: Edit(add=("sea",))})
        assert "sea".encode(codec) in (tmp_path / name).read_bytes()
    assert tags_of(read(tmp_path)) == {"a.jpg": ["dog", "sea"], "b.jpg": ["dog", "sea"]}


def test_a_raw_profile_ends_at_its_stated_length(tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add_text("Raw profile type xmp", f"\nxmp\n{len(DOG):8}\n{DOG.encode().hex()}ff0\n", zip=True)
    export_in_place(lay_out(tmp_path, {"a.png": saved("PNG", pnginfo=info)}), {"a.png": Edit(add=("sea",))})
    assert tags_of(read(tmp_path)) == {"a.png": ["dog", "sea"]}
    text = (tmp_path / "a.png").read_bytes().partition(b"type xmp\0\0")[2]
    assert b"sea".hex() in zlib.decompressobj().decompress(text).decode().replace("\n", "")


def test_latin_iptc_that_repeats_the_xmp_needs_no_option_and_becomes_utf8(tmp_path):
    lay_out(tmp_path, {"a.jpg": jpeg(xmp(dc_subject=["Föhr"]), [b"F\xf6hr"])})
    export_in_place(tmp_path, {"a.jpg": Edit(add=("sea",))})
    assert b"\x02\x19\x00\x04F\xf6hr" in (tmp_path / "a.jpg").read_bytes()
    export_in_place(tmp_path, {"a.jpg": Edit(add=("Rīga",))})
    assert tags_of(read(tmp_path)) == {"a.jpg": ["Föhr", "sea", "Rīga"]}
    assert b"F\xf6hr" not in (tmp_path / "a.jpg").read_bytes()


def test_a_letter_that_the_named_code_page_lacks_is_reported(tmp_path):
    lay_out(tmp_path, {"a.jpg": jpeg(None, [b"F\xf6hr"])})
    plan = export_in_place(tmp_path, {"a.jpg": Edit(add=("Rīga",))}, encoding="cp1252")
    assert "cp1252 cannot hold 'Rīga'" in plan.skipped["a.jpg"] and not plan.files


def everything(folder):
    found = json.loads(
        exiftool("-json", "-G1", "-a", "-n", "-struct", "-validate", "-all", "--System:all", folder)
    )
    return {file.pop("SourceFile"): file for file in found}


@needs_exiftool
def test_exiftool_finds_the_new_tags_in_every_field_and_all_else_unchanged(tmp_path):
    kinds = {"p.jpg": "JPEG", "q.png": "PNG", "r.webp": "WEBP", "s.tif": "TIFF"}
    lay_out(tmp_path, {name: picture(kind) for name, kind in kinds.items()})
    old = ["-Subject=Dog", "-Subject=sea", "-HierarchicalSubject=Pets|Dog", "-XPKeywords=Dog;sea"]
    old += ["-IPTC:Keywords=Dog", "-IPTC:Keywords=sea", "-IPTCDigest=new", "-XMP-pdf:Keywords=Dog, sea"]
    old += ["-KeywordInfo={Hierarchy=[{Keyword=Pets,Children=[{Keyword=Dog}]},{Keyword=sea}]}"]
    old += ["-XMP:Description=Rex", "-IPTC:Caption-Abstract=Rex", "-EXIF:ImageDescription=Rex"]
    exiftool(
        "-overwrite_original", *old, "-XMP:Rating=4", "-Artist=Ann", "-IPTC:City=Oslo", "-ISO=200", tmp_path
    )
    before, long = everything(tmp_path), "x" + "é" * 35
    edit = Edit(add=("café", long), remove=("Dog",), order=("café",), text="At sea")
    export_in_place(tmp_path, dict.fromkeys(kinds, edit))
    assert {item[1:3] for item in read(tmp_path).items} == {(("café", "sea", long), "At sea")}
    for name, now in everything(tmp_path).items():
        assert "Dog" not in str(now) and "Rex" not in str(now)
        assert now["XMP-dc:Subject"] == ["café", "sea", long] and "café" in str(now["XMP-mwg-kw:KeywordInfo"])
        assert now["IFD0:XPKeywords"] == f"café;sea;{long}"
        assert name.endswith("webp") or now["IPTC:Keywords"] == ["café", "sea", long[:32]]
        assert now.get("Photoshop:IPTCDigest") in (None, now.get("File:CurrentIPTCDigest"))
        changed = {key for key in {*now, *before[name]} if now.get(key) != before[name].get(key)}
        expected = (
            "Keyword",
            "Subject",
            "Digest",
            "Description",
            "Caption",
            "CharacterSet",
            "EnvelopeRecord",
        )
        assert not [key for key in changed if not any(word in key for word in expected)]
    export_in_place(tmp_path, dict.fromkeys(kinds, Edit(remove=("café", "sea", long))))
    for now in everything(tmp_path).values():
        assert not [key for key in now if ("Keyword" in key or "Subject" in key) and now[key]]
