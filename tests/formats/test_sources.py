"""Finding the source of tags, and the images that it names."""

import os
import unicodedata

import pytest

from formats.files import lay_out, messages, read, tags_of
from formats.samples import SAMPLES, workbook, xmp
from tagfix.collection import ReadOptions
from tagfix.errors import Cancelled, ChoiceNeeded, TagfixError
from tagfix.formats import candidate_sources, find_source, read_collection
from tagfix.formats.reading import find_sources
from tagfix.progress import Progress

STRAYS = {
    "verdicts.csv": "image,tag,present\na.jpg,dog,yes\n",
    "suggestions.csv": "image,tag,action,probability\na.jpg,dog,add,0.9\n",
    "sizes.csv": "image,width\na.jpg,16\n",
    "budget.xlsx": workbook(Costs=[["item", "price"], ["lens", 300]]),
    "config.json": '{"steps": 3}',
    "log.jsonl": '{"step": 1}',
    "README.txt": "Read me",
    "features.npz": "",
    ".tagfix/backup/tags.csv": "image,tags\na.jpg,dog\n",
}


@pytest.mark.parametrize("name", ["kohya", "jsonl", "commas", "lightroom"])
def test_stray_files_are_no_source(tmp_path, name):
    expected = read(SAMPLES[name].lay_out(tmp_path))
    assert read(lay_out(tmp_path, STRAYS)) == expected


@pytest.mark.parametrize(
    ("other", "option", "choices"),
    [
        ("commas", "tag_file", ("metadata.jsonl", "tags.csv")),
        ("kohya", "input_format", ("huggingface", "sidecar")),
    ],
)
def test_two_sources_are_a_choice(tmp_path, other, option, choices):
    SAMPLES[other].lay_out(SAMPLES["jsonl"].lay_out(tmp_path))
    with pytest.raises(ChoiceNeeded) as raised:
        read(tmp_path)
    assert (raised.value.option, raised.value.choices) == (option, choices)
    chosen = [find_source(tmp_path, ReadOptions(**{option: choice})).path for choice in choices]
    assert chosen == [source.path for source in candidate_sources(tmp_path, ReadOptions())]


def test_splits_in_subfolders_open_together_or_alone(tmp_path):
    for split in ("test", "train"):
        SAMPLES["jsonl"].lay_out(tmp_path / split)
    assert list(read(tmp_path).splits) == ["train", "test"]
    assert read(tmp_path, tag_file="train/metadata.jsonl").root == tmp_path / "train"


def test_class_folders_yield_to_a_real_source_and_bare_images_have_no_tags(tmp_path):
    assert tags_of(read(lay_out(tmp_path, {}, ["dog/a.jpg"]))) == {"dog/a.jpg": []}
    assert read(lay_out(tmp_path, {}, ["cat/b.jpg"])).source.format == "folders"
    assert read(lay_out(tmp_path, {"cat/b.txt": "pet"})).source.format == "sidecar"


def test_a_table_with_unusual_names_is_asked_about_where_nothing_else_has_tags(tmp_path):
    lay_out(tmp_path, {"verdicts.csv": STRAYS["verdicts.csv"]}, ["a.jpg"])
    assert tags_of(read(tmp_path)) == {"a.jpg": []}
    with pytest.raises(ChoiceNeeded, match="--tags-column: 'Motive'"):
        read(lay_out(tmp_path, {"liste.csv": "Datei;Motive\na.jpg;Hund\n"}))
    assert tags_of(read(tmp_path, tags_column="Motive")) == {"a.jpg": ["Hund"]}


def test_sidecars_without_keywords_yield_to_embedded_ones(tmp_path):
    assert read(lay_out(tmp_path, {"a.xmp": xmp()}, ["a.jpg"])).source.format == "xmp"
    assert read(SAMPLES["iptc"].lay_out(tmp_path)).source.format == "embedded"


def test_a_folder_with_a_tag_file_is_only_glanced_at(tmp_path, monkeypatch):
    lay_out(SAMPLES["jsonl"].lay_out(tmp_path), {f"{n}/a.jpg": "" for n in range(30)})
    monkeypatch.setattr(find_sources, "_FIRST_FOLDERS", 5)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert [source.format for source in candidate_sources(tmp_path, ReadOptions())] == ["huggingface"]
    assert len(listed) == 5


def test_sidecars_beyond_the_glance_are_found(tmp_path, monkeypatch):
    monkeypatch.setattr(find_sources, "_FIRST_FOLDERS", 1)
    assert read(lay_out(tmp_path, {"y/b.txt": "dog"}, ["x/a.jpg", "y/b.jpg"])).source.format == "sidecar"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere", "no such"),
        ("empty", "no images"),
        ("a.jpg", "open the folder"),
        ("x.json", "--input-format"),
    ],
)
def test_no_source_is_a_clear_error(tmp_path, name, cause):
    lay_out(tmp_path, {"empty/notes.txt": "", "x.json": "{}"}, ["a.jpg"])
    with pytest.raises(TagfixError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


def test_names_are_spelled_as_on_disk(tmp_path):
    decomposed = unicodedata.normalize("NFD", "café.jpg")
    names = [
        "X\\A.JPG",
        "b",
        tmp_path / "c.png",
        "café.jpg",
        (tmp_path / "e f.jpg").as_uri(),
        "gone.jpg",
        "twin",
    ]
    on_disk = ["x/a.jpg", "b.webp", "c.png", decomposed, "e f.jpg"]
    rows = "image,tags\n" + "".join(f"{name},dog\n" for name in names)
    collection = read(lay_out(tmp_path, {"t.csv": rows}, [*on_disk, "old/gone.jpg", "twin.jpg", "twin.png"]))
    assert list(tags_of(collection)) == [*on_disk, "gone.jpg", "twin"]
    for part in ("1 image not found", "gone.jpg", "could mean several images", "does not list 3 images"):
        assert part in messages(collection)


def test_without_the_images_the_names_stay_and_one_problem_says_so(tmp_path):
    collection = read(lay_out(tmp_path, SAMPLES["jsonl"].files))
    assert list(tags_of(collection)) == ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]
    assert len(collection.problems) == 1 and "4 images not found" in messages(collection)


def test_images_in_another_folder_are_found_by_their_path_or_by_the_option(tmp_path):
    lay_out(
        tmp_path,
        {"lists/t.csv": "image,tags\n../pics/a.jpg,dog\n", "lists/u.csv": "image,tags\na,dog\n"},
        ["pics/a.jpg"],
    )
    for collection in (
        read(tmp_path / "lists/t.csv"),
        read(tmp_path / "lists/u.csv", images=str(tmp_path / "pics")),
    ):
        assert (collection.root, tags_of(collection)) == (tmp_path / "pics", {"a.jpg": ["dog"]})


def test_two_folders_with_the_same_names_are_a_choice(tmp_path):
    with pytest.raises(ChoiceNeeded, match="--images"):
        read(lay_out(tmp_path, {"t.csv": "image,tags\n1.png,dog\n"}, ["x/1.png", "y/1.png"]))


def test_two_names_never_share_one_guessed_image(tmp_path):
    lay_out(tmp_path, {"t.csv": "image,tags\nx/1.png,dog\ny/1.png,cat\n"}, ["1.png"])
    assert tags_of(read(tmp_path)) == {"x/1.png": ["dog"], "y/1.png": ["cat"]}


def test_twins_count_once_whatever_their_case(tmp_path):
    lay_out(tmp_path, {}, ["b/p.CR2", "b/p.jpg", "a.HEIC", "q.dng", "v.mov"])
    assert list(tags_of(read(tmp_path))) == ["a.HEIC", "b/p.jpg", "q.dng"]


@pytest.mark.parametrize("name", ["kohya", "jsonl"])
def test_reading_can_be_cancelled(tmp_path, name):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        read_collection(find_source(SAMPLES[name].lay_out(tmp_path), ReadOptions()), progress)
