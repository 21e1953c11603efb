"""Images inside Parquet shards and WebDataset tars."""

import gzip
import json
import pickle
import random
import tarfile

import pytest
from PIL import Image

import tagfix
from formats.files import carry_out, contents, messages, read, tags_of
from formats.shard_samples import (
    PETS,
    classes_tar,
    pets,
    photo,
    samples,
    tagged_tar,
    write_parquet,
    write_tar,
)
from tagfix.cluster.packing import Parcel, pack
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats import Edit, file_size, open_file, plan_copy
from tagfix.formats.shards import parquet
from tagfix.images import load_image

pyarrow_parquet = pytest.importorskip("pyarrow.parquet")
TRAIN = "data/train-00000-of-00002.parquet"
CAT, DOG = f"{TRAIN}/000000_0.png", f"{TRAIN}/000001_1.png"


def loaded(folder):
    datasets = pytest.importorskip("datasets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
        return datasets.load_dataset(str(folder), cache_dir=f"{folder}-cache")


def copied(path, edits, out, **options):
    """`edits` are by row."""
    collection = read(path, **options)
    edits = {collection.items[row].path: edit for row, edit in edits.items()}
    carry_out(plan_copy(collection, edits, out, None))
    return list(tags_of(read(out, **options)).values())


def members(path):
    with tarfile.open(path) as archive:
        return {each.name: (each.uname, each.mtime, archive.extractfile(each).read()) for each in archive}


def test_a_hub_folder_is_read_with_its_classes_splits_and_withheld_labels(tmp_path):
    collection = read(pets(tmp_path))
    withheld = "data/test-00000-of-00001.parquet/000001_5.png"
    assert list(tags_of(collection).values()) == [["cat"], [], ["cat"], ["dog"], ["dog"], ["owl"]]
    assert collection.unread == {withheld}
    assert {name: len(paths) for name, paths in collection.splits.items()} == {"train": 4, "test": 2}
    assert collection.items[2][::2] == (CAT, "Photo 0.", ())
    assert messages(collection).endswith("the tags of 1 image are withheld, so they count as unknown")
    assert open_file(tmp_path / withheld).read() == photo(5)
    assert file_size(tmp_path / DOG) == len(photo(1))


def test_datasets_loads_the_decided_classes_and_nothing_else_differs(tmp_path):
    before = contents(folder := pets(tmp_path / "pets"))
    with tagfix.open(folder) as project:
        project.review([tagfix.Verdict(DOG, "dog", "no"), tagfix.Verdict(DOG, "fox", "yes")])
        project.vocabulary.rename("cat", "kitten")
        project.export(tmp_path / "all")
        project.export(tmp_path / "part", where="-dog")
        with pytest.raises(TagfixError, match="export new ones with --out"):
            project.export(in_place=True)
    assert contents(folder).items() >= before.items()
    train = loaded(tmp_path / "all")["train"]
    assert train.features["label"].names == ["kitten", "dog", "owl", "fox"]
    assert list(train["label"]) == [0, 3, 1, 2]
    assert list(loaded(tmp_path / "part")["train"]["label"]) == [0, 3, 2]
    old, new = (pyarrow_parquet.read_table(each / TRAIN) for each in (folder, tmp_path / "all"))
    assert old.drop(["label"]).equals(new.drop(["label"]))
    assert tags_of(read(tmp_path / "all" / TRAIN))[DOG.removeprefix("data/")] == ["fox"]


def test_a_tar_keeps_every_other_byte_and_loads_with_datasets(tmp_path):
    folder = tagged_tar(tmp_path / "in")
    edits = {0: Edit(remove=("sea",), text="A dog."), 1: Edit(add=("é" * 400,))}
    assert copied(folder, edits, tmp_path / "out") == [["dog"], ["é" * 400], ["cat"]]
    old, new = members(folder / "000.tar"), members(tmp_path / "out/000.tar")
    assert [name for name in old if old[name] != new[name]] == ["000.json", "000.txt", "001.json"]
    assert [*new] == [*old] and new["000.txt"] == ("someone", 1_700_000_000, b"A dog.\n")
    assert [row["tags"] for row in loaded(tmp_path / "out")["train"]["json"]] == [
        ["dog"],
        ["é" * 400],
        ["cat"],
    ]
    copied(folder, {}, tmp_path / "same")
    assert contents(tmp_path / "same") == contents(folder)


def test_a_class_that_two_files_hold_changes_in_both(tmp_path):
    edits = {0: Edit(add=("owl",), remove=("cat",))}
    assert copied(classes_tar(tmp_path / "in"), edits, tmp_path / "out") == [["owl"], ["dog"], ["dog"]]
    new = members(tmp_path / "out/train/0.tar")
    assert (new["000.cls"][2], new["000.json"][2]) == (b"2", b'{\n "label": 2,\n "width": 32\n}')


@pytest.mark.parametrize(
    ("columns", "features", "tags", "added"),
    [
        (
            {"labels": [[0, 2], [], [1]]},
            {"labels": {"_type": "List", "feature": PETS}},
            "cat owl||dog",
            "fox",
        ),
        ({"labels": [[0, 2], [], [1]]}, {"labels": [PETS]}, "cat owl||dog", "dog"),
        ({"labels": [[1, 0, 1], [0, 0, 0], [0, 1, 0]]}, None, "0 2||1", "1"),
        ({"tags": ["dog, sea", None, "cat"]}, None, "dog sea||cat", "hot dog"),
        ({"tags": [[], [], []]}, None, "||", "dog"),
        ({"Smiling": [True, False, True], "Bald": [1, -1, -1]}, None, "Smiling Bald||Smiling", "Bald"),
    ],
)
def test_each_kind_of_column_reads_back_as_decided(tmp_path, columns, features, tags, added):
    shard = write_parquet(tmp_path / "in/a.parquet", columns, features)
    given = [own.split() for own in tags.split("|")]
    assert list(tags_of(read(shard)).values()) == given
    assert copied(shard, {1: Edit(add=(added,))}, tmp_path / "b.parquet") == [given[0], [added], given[2]]


def test_two_classes_of_one_name_stay_two(tmp_path):
    cranes = {"label": {"_type": "ClassLabel", "names": ["crane", "tench, Tinca tinca", "crane"]}}
    shard = write_parquet(tmp_path / "a.parquet", {"label": [0, 1, 2]}, cranes)
    assert list(tags_of(read(shard)).values()) == [["crane (0)"], ["tench, Tinca tinca"], ["crane (2)"]]
    edits = {1: Edit(rename={"tench, Tinca tinca": "crane"})}
    assert copied(shard, edits, tmp_path / "b.parquet") == [["crane (0)"], ["crane"], ["crane (2)"]]


def test_rival_columns_are_asked_about_and_may_both_be_chosen(tmp_path):
    kinds = {"_type": "ClassLabel", "names": ["mammal", "bird"]}
    shard = write_parquet(
        tmp_path / "in/a.parquet", {"fine": [0, 2], "coarse": [0, 1]}, {"fine": PETS, "coarse": kinds}
    )
    with pytest.raises(ChoiceNeeded, match=r"'fine' \(gives 'cat'; 'owl'\)"):
        read(shard)
    edits = {0: Edit(add=("bird", "owl"), remove=("cat", "mammal"))}
    assert copied(shard, edits, tmp_path / "out", tags_column="fine,coarse") == [["owl", "bird"]] * 2


def test_a_second_class_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(TagfixError, match="has one class for each image, so it cannot hold 'cat', 'dog'"):
        plan_copy(read(pets(tmp_path)), {CAT: Edit(add=("dog",))}, tmp_path / "out", None)


def test_shards_that_only_name_their_images_lead_to_the_files(tmp_path):
    (tmp_path / "a.png").write_bytes(photo(0))
    shard = write_parquet(
        tmp_path / "a.parquet", {"image": [{"bytes": b"", "path": "a.png"}], "tags": [["dog"]]}
    )
    assert tags_of(read(shard)) == {"a.png": ["dog"]}
    write_parquet(shard, {"image": [{"bytes": b"", "path": "a.png"}] * 2, "tags": [["dog"], ["cat"]]})
    with pytest.raises(TagfixError, match="several rows for one image"):
        read(shard)


def test_images_are_found_in_any_order_with_little_held(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "BLOCK_ROWS", 3)
    monkeypatch.setattr(parquet, "CACHED_BYTES", 1)
    images = [photo(number) for number in range(30)]
    columns = {"image": images, "tags": [["dog"]] * 30}
    paths = list(tags_of(read(write_parquet(tmp_path / "a.parquet", columns, row_group_size=11))))
    assert paths[12] == "a.parquet/000012.png"
    for row in [*range(30), *random.Random(0).sample(range(30), 30)]:
        assert open_file(tmp_path / paths[row]).read() == images[row]
    with pytest.raises(TagfixError, match="no such image"):
        load_image(tmp_path / "a.parquet/000030.png")


def test_a_worker_is_told_when_it_cannot_see_the_shard(tmp_path):
    image = tagged_tar(tmp_path) / "000.tar/001.png"
    packed = pack(image).content
    assert pickle.loads(packed) == image
    (tmp_path / "000.tar").unlink()
    with pytest.raises(TagfixError, match="cannot see it"):
        Parcel(packed).open({})


def test_verdicts_follow_their_pictures_into_shuffled_shards(tmp_path):
    images = [photo(number) for number in range(4)]
    shard = write_parquet(tmp_path / "a.parquet", {"image": images, "tags": [["dog"]] * 4})
    with tagfix.open(tmp_path) as project:
        project.review([tagfix.Verdict("a.parquet/000000.png", "sea", "yes")])
    write_parquet(shard, {"image": images[::-1], "tags": [["dog"]] * 4})
    with tagfix.open(tmp_path) as project:
        assert list(project.images(tag="sea").paths()) == ["a.parquet/000003.png"]


def test_learning_duplicates_and_other_exports_see_the_pictures(tmp_path):
    files = samples(*({"json": json.dumps({"tags": ["dog" if n % 2 else "cat"]})} for n in range(12)))
    folder = write_tar(tmp_path / "in/0.tar", files | {"011.png": photo(1)}).parent
    with tagfix.open(folder) as project:
        project.run(1, image_views="classic")
        assert project.problems == []
        (group,) = project.duplicates()
        assert sorted(group.images) == ["0.tar/001.png", "0.tar/011.png"]
        project.export(tmp_path / "files", format="sidecar", with_images=True)
        project.export(folder / "tags.csv")
    assert (tmp_path / "files/0.tar/002.png").read_bytes() == photo(2)
    assert tags_of(read(tmp_path / "files"))["0.tar/001.png"] == ["dog"]
    assert "not found" not in messages(read(folder / "tags.csv"))


@pytest.mark.parametrize("name", ["a.tar", "a.parquet"])
def test_with_images_takes_the_position_out_of_a_shards_images(tmp_path, name):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[2] = (51.0, 30.0, 0.0)
    image = photo(0, "JPEG", exif=exif)
    write_tar(tmp_path / "a.tar", {"0.jpg": image, "0.cls": "3"})
    write_parquet(tmp_path / "a.parquet", {"image": [image], "label": [3]})
    collection = read(tmp_path / name)
    for out, with_images in (("plain", False), ("clean", True)):
        carry_out(plan_copy(collection, {}, tmp_path / out, None, with_images=with_images))
        copy = Image.open(open_file(tmp_path / out / collection.items[0].path))
        assert bool(copy.getexif().get_ifd(0x8825)) != with_images


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:3000], "cut short"),
        (lambda data: data[:-9300].ljust(len(data), b"x"), "damaged"),
        (lambda data: data + data, "more follows its end"),
        (gzip.compress, "compressed"),
    ],
)
def test_a_damaged_tar_is_not_taken_for_a_short_one(tmp_path, damage, cause):
    shard = tagged_tar(tmp_path) / "000.tar"
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(TagfixError, match=cause):
        read(tmp_path)


def test_files_that_would_be_misread_are_refused(tmp_path):
    files = samples({"cls": "0"}, {"cls": "1"})
    with pytest.raises(TagfixError, match="--sort=name"):
        read(write_tar(tmp_path / "a.tar", dict(sorted(files.items(), key=lambda file: file[0][-3:]))))
    with pytest.raises(TagfixError, match="leads out of the archive"):
        read(write_tar(tmp_path / "b.tar", {"../0.png": photo(0), "../0.cls": "0"}))
    for name in ("full", "small"):
        write_parquet(tmp_path / f"sets/{name}/train.parquet", {"label": [0]}, {"label": PETS})
    with pytest.raises(TagfixError, match="open one of its folders: full, small"):
        read(tmp_path / "sets")


def test_an_archive_beside_a_collection_is_no_rival(tmp_path):
    write_tar(tmp_path / "backup.tar", samples({"txt": "dog"}))
    (tmp_path / "a.png").write_bytes(photo(0))
    (tmp_path / "a.txt").write_text("dog, sea")
    assert tags_of(read(tmp_path)) == {"a.png": ["dog", "sea"]}


@pytest.mark.parametrize("columns", [["tags"], ["boxes", "label"]])
def test_a_footer_that_contradicts_itself_is_refused_and_does_not_end_the_process(tmp_path, columns):
    import pyarrow.parquet

    values = {"tags": [["dog", "cat"]], "boxes": [[0.5, 1]], "label": ["dog"]}
    image = {"image": [{"bytes": b"\x89PNG\r\n\x1a\n", "path": "a.png"}]}
    shard = tmp_path / "train.parquet"
    pyarrow.parquet.write_table(pyarrow.table({name: values[name] for name in columns} | image), shard)
    # The list's element becomes required, which its column's statistics deny.
    damaged = shard.read_bytes().replace(b"\x25\x02\x18\x07element", b"\x25\x00\x18\x07element")
    shard.write_bytes(damaged)
    with pytest.raises(TagfixError, match="download or export it again"):
        carry_out(plan_copy(read(shard), {}, tmp_path / "copy.parquet", None))
