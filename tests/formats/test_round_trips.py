"""What holds for every format: an export changes the decided tags and nothing else."""

import random
from pathlib import PurePosixPath

import pytest

from formats.files import carry_out, contents, export_copy, export_in_place, lay_out, read, tag_sets
from formats.samples import CLASSES, SAMPLES, TAGS
from tagfix.errors import TagfixError
from tagfix.formats import FORMATS, SHARD_FORMATS, WRITABLE_FORMATS, plan_copy, plan_in_place
from tagfix.formats.common.edits import Edit
from tagfix.formats.registry import format_named

WRITABLE = [name for name, sample in SAMPLES.items() if format_named(sample.format).rewrite]
ODD_TAGS = [
    *(
        "photo (medium)",
        r"photo \(medium\)",
        ":d",
        "^_^",
        "hot dog",
        "Dog",
        "café",
        "猫",
        "🐕",
        "0",
        "1",
        "007",
    ),
    *("=1+1", 'say "hi"', "it's", "<b> & co", "AC/DC", "[x]", "#1", "null", "text", "st. louis", "true"),
]
SEPARATING_TAGS = ["Paris, France", "a;b", ";)", "two\nlines", "dog ", "tab\tbed"]


def random_edits(rng, collection, pool):
    edits = {}
    for item in collection.items:
        others = rng.sample([tag for tag in pool if tag not in item.tags], 4)
        held = rng.sample(item.tags, len(item.tags))
        removed = held[: rng.choice([0, 0, 1, len(held)])]
        renamed = dict(zip(held[len(removed) :], others[3:], strict=False)) if rng.random() < 0.3 else {}
        edits[item.path] = Edit(tuple(others[: rng.randrange(3)]), tuple(removed), renamed)
    return edits


def decided(collection, edits):
    return {item.path: set(edits[item.path].applied_to(item.tags)) for item in collection.items}


def test_the_samples_cover_every_format():
    assert {sample.format for sample in SAMPLES.values()} == set(FORMATS) - {
        *SHARD_FORMATS,
        "folders",
        "eagle",
        "takeout",
        "image-list",
    }


@pytest.mark.parametrize("name", SAMPLES)
def test_the_format_is_found_from_the_folder_and_read(tmp_path, name):
    collection = read(SAMPLES[name].lay_out(tmp_path))
    assert collection.source.format == SAMPLES[name].format
    assert {PurePosixPath(item.path).name: list(item.tags) for item in collection.items} == TAGS
    assert all((collection.root / item.path).is_file() for item in collection.items)
    assert collection.problems == []
    assert read(collection.source.path) == collection


@pytest.mark.parametrize("name", WRITABLE)
def test_no_change_keeps_every_byte(tmp_path, name):
    sample = SAMPLES[name]
    collection = read(sample.lay_out(tmp_path / "in"))
    idle = {"a.jpg": Edit(add=("dog",), remove=("cat",)), "c.jpg": Edit(rename={"dog": "hound"})}
    assert plan_in_place(collection, idle).files == []
    assert carry_out(plan_copy(collection, idle, tmp_path / "out", None)).losses == []
    copies = contents(tmp_path / "out")
    assert copies.keys() >= sample.files.keys()
    assert copies.items() <= contents(tmp_path / "in").items()


@pytest.mark.parametrize("name", WRITABLE)
def test_changes_in_place_read_back_as_decided(tmp_path, name):
    folder, rng = SAMPLES[name].lay_out(tmp_path), random.Random(name)
    collection = read(folder)
    for _ in range(20):
        pool = [tag for tag in CLASSES + ODD_TAGS if name != "celeba" or " " not in tag]
        edits = random_edits(rng, collection, pool)
        carry_out(plan_in_place(collection, edits))
        expected, before, collection = decided(collection, edits), collection, read(folder)
        assert tag_sets(collection) == expected
        assert [item.text for item in collection.items] == [item.text for item in before.items]


@pytest.mark.parametrize(
    "name",
    [name for name in WRITABLE if SAMPLES[name].format not in ("xlsx", "embedded") and name != "parquet"],
)
def test_adding_a_tag_and_removing_it_restores_every_byte(tmp_path, name):
    before = contents(SAMPLES[name].lay_out(tmp_path))
    assert len(export_in_place(tmp_path, {"a.jpg": Edit(add=("cat",))}).files) == 1
    assert contents(tmp_path) != before
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("cat",))})
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", WRITABLE)
@pytest.mark.parametrize("tag", [*SEPARATING_TAGS, "bell\a"])
def test_a_tag_with_a_separator_is_kept_whole_or_refused(tmp_path, name, tag):
    folder = SAMPLES[name].lay_out(tmp_path)
    try:
        export_in_place(folder, {"b.jpg": Edit(add=(tag,))})
    except TagfixError as error:
        assert "rename" in str(error) or "export" in str(error)
    else:
        assert tag_sets(read(folder))["b.jpg"] == {"cat", tag}


@pytest.mark.parametrize("format", WRITABLE_FORMATS)
def test_a_copy_in_any_format_reads_back_as_decided(tmp_path, format):
    source = read(SAMPLES["cvat" if format == "huggingface" else "jsonl"].lay_out(tmp_path / "in"))
    pool = ODD_TAGS + ([] if format == "sidecar" else SEPARATING_TAGS[:3])
    for seed in range(12):
        edits, target = random_edits(random.Random(seed), source, pool), tmp_path / f"out{seed}"
        carry_out(plan_copy(source, edits, target, format))
        copy = read(target) if format == "embedded" else read(target, images=str(source.root))
        assert tag_sets(copy) == decided(source, edits)
        assert plan_in_place(copy, {}).files == []


@pytest.mark.parametrize("name", [name for name in SAMPLES if name not in WRITABLE])
def test_a_format_that_is_only_read_exports_as_a_new_table(tmp_path, name):
    collection = read(SAMPLES[name].lay_out(tmp_path / "in"))
    edits = {item.path: Edit(add=("new",)) for item in collection.items}
    with pytest.raises(TagfixError, match="--out"):
        plan_in_place(collection, edits)
    plan = carry_out(plan_copy(collection, edits, tmp_path / "new.csv", None))
    assert "boxes" in " ".join(plan.losses)
    assert tag_sets(read(tmp_path / "new.csv", images=str(collection.root))) == decided(collection, edits)


@pytest.mark.parametrize("name", WRITABLE)
def test_a_file_that_changed_since_it_was_read_is_refused(tmp_path, name):
    collection = read(SAMPLES[name].lay_out(tmp_path))
    export_in_place(tmp_path, {"a.jpg": Edit(add=("theirs",))})
    with pytest.raises(TagfixError, match="changed it since"):
        plan_in_place(collection, {"a.jpg": Edit(add=("ours",))})


@pytest.mark.parametrize(
    ("name", "target", "format", "written", "start"),
    [
        ("jsonl", "out.csv", None, "out.csv", b"image,tags\r\n"),
        ("jsonl", "new/metadata.csv", None, "new/metadata.csv", b"file_name,tags\r\n"),
        ("long", "out.csv", None, "out.csv", b"image,tag\r\n"),
        ("long", "out.tsv", None, "out.tsv", b"image\ttag\r\n"),
        ("metadata-csv", "out.csv", None, "out.csv", b"file_name,labels,caption\n"),
        ("kohya", "out.jsonl", None, "out.jsonl", b'{"file_name": "a.jpg"'),
        ("kohya", "out", "huggingface", "out/metadata.jsonl", b'{"file_name": "a.jpg"'),
        ("kohya", "out.xml", None, "out.xml", b"<?xml"),
        ("fiftyone-names", "out.json", None, "out.json", b'{\n    "classes"'),
        ("coco", "out", None, "out/tags.csv", b"image,tags\r\n"),
    ],
)
def test_the_target_format_is_the_option_then_the_extension_then_the_input(
    tmp_path, name, target, format, written, start
):
    export_copy(SAMPLES[name].lay_out(tmp_path / "in"), tmp_path / target, format)
    assert (tmp_path / written).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("target", "format", "cause"),
    [
        ("o.json", None, "--format"),
        ("o.csv", "xlsx", ".xlsx"),
        ("o", "coco", "cannot write"),
        ("o", "x", "not a format"),
    ],
)
def test_an_impossible_target_is_refused(tmp_path, target, format, cause):
    with pytest.raises(TagfixError, match=cause):
        export_copy(SAMPLES["kohya"].lay_out(tmp_path), tmp_path / target, format)


def test_what_a_target_cannot_hold_is_named(tmp_path):
    lay_out(tmp_path, {"t.csv": "image,tags,caption,rating\na.jpg,dog,A dog,5\n"})
    losses = " ".join(export_copy(tmp_path, tmp_path / "out", "sidecar").losses)
    assert "text of 1 image" in losses and "'rating'" in losses
    assert (
        "hierarchy" in export_copy(SAMPLES["digikam"].lay_out(tmp_path / "x"), tmp_path / "x.csv").losses[0]
    )


@pytest.mark.parametrize(
    "files",
    [{"a.txt": "blue_sky sea", "b.txt": "cat"}, {"t.csv": "image,label\na.jpg,blue_sky sea\nb.jpg,cat\n"}],
)
def test_an_export_never_makes_spaced_tags_read_as_one(tmp_path, files):
    lay_out(tmp_path, files, ["a.jpg", "b.jpg"])
    edits = {"a.jpg": Edit(add=("dog",), remove=("blue_sky",))}
    with pytest.raises(TagfixError, match="--separator"):
        export_in_place(tmp_path, edits)
    export_in_place(tmp_path, edits, separator="space")
    assert tag_sets(read(tmp_path, separator="space"))["a.jpg"] == {"sea", "dog"}
