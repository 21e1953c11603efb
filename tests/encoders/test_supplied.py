import subprocess
import sys

import numpy as np
import pytest

from tagfix.encoders import cache, supplied
from tagfix.errors import TagfixError

IDS = ["a.jpg", "x/b.jpg", "é.jpg"]
FEATURES = np.arange(1, 7, dtype=np.float32).reshape(3, 2)


@pytest.fixture
def build(album, tmp_path, monkeypatch):
    for module in (cache, supplied):
        monkeypatch.setattr(module, "BLOCK_BYTES", 16)

    def build(paths=IDS, save=np.savez, fitted=None, **arrays):
        arrays = {"ids": IDS, "features": FEATURES} | arrays
        save(tmp_path / "mine.npz", **{name: array for name, array in arrays.items() if array is not None})
        return album.build(paths, fitted=fitted, views={"image": str(tmp_path / "mine.npz")})

    return build


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"save": np.savez_compressed},
        {"features": np.asfortranarray(FEATURES)},
        *({"features": FEATURES.astype(dtype)} for dtype in ("f2", ">f8", "u1")),
        {"ids": ["./a.jpg", "x\\b.jpg", "e\u0301.jpg"]},
        {"ids": [name.encode() for name in IDS]},
        {"ids": IDS[::-1], "features": FEATURES[::-1]},
    ],
)
def test_a_file_as_people_save_it_is_mapped_in_the_collections_order(build, options):
    built = build(**options)
    assert isinstance(built.views["image"].features, np.memmap) and not built.problems
    np.testing.assert_array_equal(built.views["image"].features, FEATURES)


def test_absolute_ids_inside_the_root(build, album):
    assert build(ids=[str(album.root / name) for name in IDS]).views["image"].present.all()


def test_an_image_that_the_file_lacks_lacks_the_view(build, album):
    view = build(["é.jpg", "other.jpg", "a.jpg"]).views["image"]
    assert view.features.tolist() == [[5, 6], [0, 0], [1, 2]]
    assert view.present.tolist() == [True, False, True]
    assert "lacks 1 of the 3 images, such as 'other.jpg'" in album.notes[0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"ids": None}, "no array 'ids'"),
        ({"ids": np.array(IDS, object)}, "Python objects"),
        ({"ids": [1, 2, 3]}, "relative paths"),
        ({"ids": ["a.jpg", "./a.jpg", "b.jpg"]}, "'a.jpg' has two rows"),
        ({"ids": ["a", "b", "c"]}, "such as 'a'.*such as 'a.jpg'"),
        ({"features": FEATURES[:2]}, "3 ids but 2 rows"),
        ({"features": FEATURES[:, 0]}, "one row for each image"),
        ({"features": FEATURES.astype(str)}, "must be numbers"),
        ({"features": [[1], [2], [np.nan]]}, "'é.jpg' hold NaN"),
        ({"features": [[1], [1e300], [3]]}, "'x/b.jpg' hold NaN or infinity"),
        ({"features": np.ones((3, 70_000), bool)}, "reduce them"),
        ({"save": lambda path, **arrays: None}, "No such file"),
        ({"save": lambda path, **arrays: path.write_text("1,2")}, "not a whole .npz"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(build, arrays, message):
    with pytest.raises(TagfixError, match=f"mine.npz: .*{message}"):
        build(**arrays)


def test_a_flipped_bit_is_noticed(build):
    def save_damaged(path, **arrays):
        np.savez(path, **arrays)
        path.write_bytes(path.read_bytes().replace(FEATURES.tobytes(), (FEATURES + 1).tobytes()))

    with pytest.raises(TagfixError, match=r"mine\.npz: damaged"):
        build(save=save_damaged)


def test_the_signature_tells_added_rows_from_another_encoder(build):
    signature = build(IDS[:2], ids=IDS[:2], features=FEATURES[:2]).signature
    assert build().signature == signature
    changed = build(features=-FEATURES)
    assert changed.signature != signature
    np.testing.assert_array_equal(changed.views["image"].features, -FEATURES)


def test_for_new_images_an_unknowing_file_is_left_out_and_another_width_refused(build):
    fitted = build().fitted
    assert build(["new.jpg"], fitted=fitted).views == {}
    with pytest.raises(TagfixError, match="5 features an image, but 2"):
        build(fitted=fitted, features=np.ones((3, 5)))


def test_views_are_added_and_the_text_replaced(album, tmp_path):
    paths = album.pictures(range(3))
    np.savez(file := str(tmp_path / "mine.npz"), ids=paths, features=FEATURES)
    built = album.build(paths, ["a b", "a", "b"], views={"a/b": file, "text": file})
    assert list(built.views) == ["image", "text", "a/b"]
    np.testing.assert_array_equal(built.views["text"].features, FEATURES)


def test_supplied_features_and_text_load_no_heavy_library(tmp_path):
    np.savez(tmp_path / "mine.npz", ids=IDS, features=FEATURES)
    script = """
import sys, pathlib
from tagfix import encoders, progress, settings, workers
given = encoders.ViewInput(pathlib.Path(), ["a.jpg", "x/b.jpg", "c"], [""] * 3, ["a b", "a", "b"], [()] * 3)
chosen, cache = settings.Settings(views={"image": "mine.npz"}), pathlib.Path("cache")
built = encoders.build_views(given, chosen, cache, workers.Workers(), progress.Progress())
encoders.estimate_seconds(given, chosen, cache)
print(*built.views, *{"onnx", "onnxruntime", "huggingface_hub", "sklearn", "PIL"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split() == [
        b"image",
        b"text",
    ]
