import shutil

import numpy as np
import pytest
from PIL import Image

from tagfix.encoders import estimate_seconds, reads_pixels
from tagfix.encoders.classic import Classic
from tagfix.errors import Cancelled, TagfixError
from tagfix.progress import Progress
from tagfix.settings import Settings


@pytest.fixture
def encoded(monkeypatch):
    """The paths that the classic encoder was asked for."""
    asked, encode = [], Classic.encode
    monkeypatch.setattr(Classic, "encode", lambda self, path: asked.append(path) or encode(self, path))
    return asked


def features(built, view="image"):
    return np.array(built.views[view].features)


def test_only_added_images_are_encoded(album, encoded):
    first = album.build(album.pictures(range(5)))
    grown = album.build(album.pictures([7, 4, 3, 2, 1, 0, 8]))
    assert len(encoded) == 7
    assert isinstance(grown.views["image"].features, np.memmap)
    np.testing.assert_array_equal(features(grown)[5:0:-1], features(first))
    assert grown.signature == first.signature


def test_features_follow_the_content_and_not_the_name(album, encoded):
    before = features(album.build(album.pictures([0, 1])))
    (album.root / "0.png").rename(album.root / "moved.png")
    shutil.copy(album.root / "moved.png", album.root / "1.png")
    np.testing.assert_array_equal(features(album.build(["moved.png", "1.png"])), before[[0, 0]])
    assert len(encoded) == 2


def test_features_depend_on_neither_the_other_images_nor_the_jobs(album):
    together = features(album.build(album.pictures(range(50)), jobs=3))
    album.cache = album.cache.with_name("other")
    np.testing.assert_array_equal(features(album.build(["37.png"]))[0], together[37])


def test_a_cancelled_encoding_goes_on_where_it_stopped(album, encoded, monkeypatch):
    monkeypatch.setattr("tagfix.encoders.encoding.SAVING_SECONDS", 0)
    paths, stored = album.pictures(range(60)), []
    progress = Progress(lambda stage, done, total: done and (stored.append(done), progress.cancel()))
    with pytest.raises(Cancelled):
        album.build(paths, progress=progress)
    encoded.clear()
    assert album.build(paths).views["image"].present.all()
    assert 0 < len(encoded) <= 60 - stored[0]


@pytest.mark.parametrize("name", ["keys", "rows"])
@pytest.mark.parametrize("kept", [0, 0.55, 0.99])
def test_a_cache_that_was_cut_short_is_completed(album, name, kept):
    paths = album.pictures(range(6))
    expected = features(album.build(paths))
    (file,) = album.cache.glob(f"*/{name}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    np.testing.assert_array_equal(features(album.build(paths[::-1])), expected[::-1])
    np.testing.assert_array_equal(features(album.build(paths)), expected)


def test_rows_that_are_numbered_anew_are_arranged_anew(album):
    paths = album.pictures(range(4))
    expected = features(album.build(paths))
    album.build([paths[1], paths[0]])
    next(album.cache.glob("*/keys")).unlink()
    album.build(paths[2:])
    np.testing.assert_array_equal(features(album.build([paths[3], paths[2]])), expected[[3, 2]])


def test_old_arrangements_do_not_pile_up(album):
    paths = album.pictures(range(6))
    for start in range(6):
        album.build(paths[start:])
    assert len(list(album.cache.glob("*/*.arranged"))) == 2


def test_unreadable_images_are_listed_and_the_rest_go_on(album):
    paths = [*album.pictures(range(3)), "gone.png"]
    (album.root / "1.png").write_bytes((album.root / "1.png").read_bytes()[:400])
    for built in (album.build(paths), album.build(paths)):
        assert built.views["image"].present.tolist() == [True, False, True, False]
        assert features(built).any(axis=1).tolist() == [True, False, True, False]
        assert [problem.path for problem in built.problems] == ["1.png", "gone.png"]
        assert "truncated" in built.problems[0].message


def test_no_readable_image_is_an_error_unless_predicting(album):
    with pytest.raises(TagfixError, match=r"gone\.png.*--images"):
        album.build(["gone.png"])
    assert album.build(["gone.png"], fitted=album.build(album.pictures([0])).fitted).views == {}


def test_a_cache_that_cannot_be_written_is_named(album):
    album.cache.write_text("a file in the way")
    with pytest.raises(TagfixError, match=r"cache.*--project"):
        album.build(album.pictures([0]))


def test_a_photo_turned_only_by_exif_has_the_upright_features(album):
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open(album.root / album.pictures([0])[0]) as upright:
        upright.rotate(90, expand=True).save(album.root / "turned.png", exif=exif)
    np.testing.assert_array_equal(*features(album.build(["0.png", "turned.png"])))


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
def test_blank_and_thin_images_have_finite_features(album, size):
    pytest.importorskip("cv2")
    Image.new("RGB", size).save(album.root / "thin.png")
    built = album.build(["thin.png"], image_views=("classic", "sift"))
    assert np.isfinite(features(built)).all() and np.isfinite(features(built, "sift")).all()


def test_sift_keeps_its_codebook_for_added_and_new_images(album):
    pytest.importorskip("cv2")
    both = {"image_views": ("classic", "sift")}
    paths = album.pictures(range(9))
    built = album.build(paths[:8], **both)
    bags = features(built, "sift").astype(float)
    assert list(built.views) == ["image", "sift"] and bags.shape == (8, 500)
    np.testing.assert_allclose(np.linalg.norm(bags, axis=1), 1, atol=0.01)
    assert album.build(paths, **both).signature == built.signature != album.build(paths).signature
    album.cache = album.cache.with_name("emptied")
    np.testing.assert_array_equal(
        features(album.build(paths[:1], fitted=built.fitted, **both), "sift"), bags[:1]
    )
    assert album.build(paths[7::-1], **both).signature == built.signature


def test_the_estimate_counts_only_what_is_not_cached(album):
    paths, settings = album.pictures(range(4)), Settings(image_views=("classic",))
    whole = estimate_seconds(album.input(paths), settings, album.cache)
    assert whole > 0 and not album.cache.exists()
    album.build(paths[:3])
    assert estimate_seconds(album.input(paths), settings, album.cache) == pytest.approx(whole / 4)


def test_pixels_are_read_unless_every_encoder_is_replaced():
    assert reads_pixels(Settings())
    assert not reads_pixels(Settings(views={"image": "a.npz"}))
    assert reads_pixels(Settings(views={"image": "a.npz"}, image_views=("dinov2", "siglip")))
