import io
import random
import shutil
import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from tagfix import images
from tagfix.collection import ReadOptions
from tagfix.errors import TagfixError
from tagfix.formats import find_source, read_collection
from tagfix.images import image_size, load_image
from tagfix.progress import Progress

RED, GREEN, BLUE, WHITE = (220, 30, 30), (30, 200, 30), (30, 30, 220), (255, 255, 255)
ORIENTATION = 0x0112


def flag(width=96, height=64):
    """Red, green, blue and white quarters, which tell all eight orientations apart."""
    quarters = Image.fromarray(np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8))
    return quarters.resize((width, height), Image.NEAREST)


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def turned(orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return exif


def assert_looks_like(image, expected, tolerance=12):
    assert (image.mode, image.size) == ("RGB", expected.size)
    for x, y in [(1, 1), (3, 1), (1, 3), (3, 3)]:
        place = x * image.width // 4, y * image.height // 4
        np.testing.assert_allclose(image.getpixel(place), expected.getpixel(place), atol=tolerance)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp", "gif", "avif"])
def test_each_format_whole_and_reduced(tmp_path, suffix):
    flag().save(path := tmp_path / f"a.{suffix}")
    assert_looks_like(load_image(path), flag())
    assert_looks_like(load_image(path, 48), flag(48, 32))
    assert load_image(path, 500).size == (96, 64)


@pytest.mark.parametrize(
    ("name", "expected"), [("flag", flag()), ("flag-turned", flag().rotate(-90, expand=1))]
)
def test_heic(request, name, expected):
    assert_looks_like(load_image(request.path.with_name(f"{name}.heic")), expected)


def test_a_wrong_extension_does_not_matter(tmp_path):
    flag().save(tmp_path / "a.jpg", "WEBP")
    assert_looks_like(load_image(tmp_path / "a.jpg"), flag())


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_an_image_turned_only_by_exif_is_upright(tmp_path, suffix, orientation):
    flag().save(path := tmp_path / f"a.{suffix}", exif=turned(orientation))
    stored = flag()
    stored.getexif()[ORIENTATION] = orientation
    upright = ImageOps.exif_transpose(stored)
    assert_looks_like(load_image(path), upright)
    assert_looks_like(load_image(path, 48), upright.reduce(2))
    assert image_size(path) == upright.size


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_broken_metadata_does_not_lose_the_picture(tmp_path, suffix):
    flag().save(path := tmp_path / f"a.{suffix}", exif=b"Exif\0\0nonsense", icc_profile=b"no profile")
    assert_looks_like(load_image(path), flag())


@pytest.mark.parametrize(("suffix", "dtype"), [("png", "<u2"), ("tif", "<u2"), ("tif", ">u2")])
def test_16_bit_grey_is_not_white(tmp_path, suffix, dtype):
    Image.fromarray(np.array([[0, 0x4040, 0x8080, 0xFFFF]], dtype)).save(path := tmp_path / f"a.{suffix}")
    assert np.asarray(load_image(path))[0, :, 1].tolist() == [0, 64, 128, 255]


@pytest.mark.parametrize("values", [np.float32([[0, 0.25, 1, np.nan]]), np.int32([[0, 25_000, 100_000, -5]])])
def test_32_bit_grey(tmp_path, values):
    Image.fromarray(values).save(tmp_path / "a.tif")
    assert np.asarray(load_image(tmp_path / "a.tif"))[0, :, 1].tolist() == [0, 64, 255, 0]


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk(tmp_path, suffix):
    flag().convert("CMYK").save(path := tmp_path / f"a.{suffix}")
    assert_looks_like(load_image(path, 48), flag(48, 32))


def test_lab(tmp_path):
    flag().convert("LAB").save(tmp_path / "a.tif")
    assert_looks_like(load_image(tmp_path / "a.tif"), flag())


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_a_colour_profile_is_applied(tmp_path, suffix):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    Image.merge("RGB", flag().split()[::-1]).save(path := tmp_path / f"a.{suffix}", icc_profile=swapped)
    assert_looks_like(load_image(path), flag())


@pytest.mark.parametrize(
    ("mode", "suffix", "black", "options"),
    [
        ("RGBA", "png", (0, 0, 0, 255), {}),
        ("RGBA", "webp", (0, 0, 0, 255), {"lossless": True}),
        ("LA", "png", (0, 255), {}),
        ("P", "gif", (1, 1, 1), {"transparency": 0}),
        ("I;16", "png", 1, {"transparency": 0}),
    ],
)
def test_what_is_transparent_is_white(tmp_path, mode, suffix, black, options):
    image = Image.new(mode, (2, 1), (9, 9, 9) if mode == "P" else 0)
    image.putpixel((1, 0), black)
    image.save(path := tmp_path / f"a.{suffix}", **options)
    np.testing.assert_allclose(np.asarray(load_image(path))[0], [WHITE, (0, 0, 0)], atol=1)


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "tif", "mpo"])
def test_an_animation_shows_its_first_frame(tmp_path, suffix):
    flag().save(path := tmp_path / f"a.{suffix}", save_all=True, append_images=[Image.new("RGB", (96, 64))])
    assert_looks_like(load_image(path), flag())


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT")


@pytest.mark.parametrize("side", [18_000, 100_000])
def test_past_the_pixel_limit_is_refused_from_the_header(tmp_path, side):
    (tmp_path / "huge.png").write_bytes(png_header(side, side))
    with pytest.raises(TagfixError, match=r"huge\.png.*300 megapixels"):
        load_image(tmp_path / "huge.png", 256)


def test_a_bitmap_too_large_for_qt_is_decoded_small(tmp_path):
    Image.new("L", (16_320, 12_240), 90).save(tmp_path / "200-megapixels.jpg")
    assert_looks_like(
        load_image(tmp_path / "200-megapixels.jpg", 256), Image.new("RGB", (256, 192), (90,) * 3)
    )


@pytest.mark.parametrize("name", ["a.jpg", "a.heic", "a.nef"])
@pytest.mark.parametrize(
    "content", [None, b"", b"<html>", encoded(flag(800, 600), "JPEG")[:2000]], ids=range(4)
)
def test_an_unreadable_file_is_named_in_one_line(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TagfixError, match=name) as error:
        load_image(tmp_path / name, 64)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF"])
def test_a_damaged_file_gives_a_picture_or_a_clear_error(tmp_path, format):
    chance, whole = random.Random(0), encoded(flag(), format)
    for _ in range(25):
        damaged = bytearray(whole)
        damaged[chance.randrange(min(200, len(whole)))] = chance.randrange(256)
        (tmp_path / "a.jpg").write_bytes(damaged)
        try:
            assert load_image(tmp_path / "a.jpg", 32).mode == "RGB"
        except TagfixError as error:
            assert "a.jpg" in str(error)


def directory(magic, orientation):
    order = "<" if magic.startswith(b"II") else ">"
    return magic + struct.pack(f"{order}IHHHIHHI", 8, 1, ORIENTATION, 3, 1, orientation, 0, 0)


@pytest.mark.parametrize(
    ("name", "header", "exif"),
    [
        ("a.CR2", directory(b"II*\0", 6), b""),
        ("a.nef", directory(b"MM\0*", 6), b""),
        ("a.orf", directory(b"IIRO", 6), b""),
        ("a.cr3", b"\0\0\0\x18ftypcrx \0\0\0\x40CMT1" + directory(b"II*\0", 6), b""),
        ("a.raf", b"FUJIFILMCCD-RAW ", turned(6)),
    ],
    ids=range(5),
)
def test_a_raw_file_shows_its_largest_preview_upright(tmp_path, name, header, exif):
    thumbnail = encoded(Image.new("RGB", (16, 12)), "JPEG")
    sensor = (
        b"\xff\xd8\xff\xc3" + struct.pack(">HBHHB", 11, 14, 4000, 6000, 1) + random.Random(0).randbytes(999)
    )
    (tmp_path / name).write_bytes(header + thumbnail + sensor + encoded(flag(), "JPEG", exif=exif) + sensor)
    assert_looks_like(load_image(tmp_path / name), flag().rotate(-90, expand=True))


def test_a_raw_file_with_only_a_tiff_thumbnail(tmp_path):
    flag().save(tmp_path / "a.dng", "TIFF")
    assert_looks_like(load_image(tmp_path / "a.dng"), flag())


def test_without_a_heic_decoder_the_extra_is_named_and_the_rest_works(request, tmp_path, monkeypatch):
    for module in ("pi_heif", "pillow_heif"):
        monkeypatch.setitem(sys.modules, module, None)
    images._register_heif.cache_clear()
    shutil.copy(request.path.with_name("flag.heic"), tmp_path / "a.heic")
    with pytest.raises(TagfixError, match=r"a\.heic: reading HEIC needs the 'heic' extra"):
        load_image(tmp_path / "a.heic")
    Image.new("RGB", (4, 3)).save(tmp_path / "b.jpg")
    assert load_image(tmp_path / "b.jpg").size == (4, 3)
    source = find_source(tmp_path, ReadOptions(input_format="xmp"))
    collection = read_collection(source, Progress())
    assert collection.unread == {"a.heic"} and "'heic' extra" in collection.problems[0].message
