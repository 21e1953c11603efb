import pytest

from formats.files import contents, export_copy, export_in_place, lay_out, messages, read, tags_of
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.edits import Edit


@pytest.mark.parametrize(
    ("content", "tags", "text"),
    [
        (
            r"photo (medium), photo \(medium\), :d, ^_^, :d",
            ["photo (medium)", r"photo \(medium\)", ":d", "^_^"],
            "",
        ),
        (" dog ,, beach, \n", ["dog", "beach"], ""),
        ("dog\nhot dog\n", ["dog", "hot dog"], ""),
        ("sks dog", ["sks dog"], ""),
        ("1girl long_hair smile", ["1girl", "long_hair", "smile"], ""),
        ("dog; beach; sun", ["dog", "beach", "sun"], ""),
        ("sks, 1girl ||| smile, ;d, :|", ["sks", "1girl", "smile", ";d", ":|"], ""),
        ("looking at viewer, hand on own hip", ["looking at viewer", "hand on own hip"], ""),
        ("elf, the tale of the sword: a new dawn", ["elf", "the tale of the sword: a new dawn"], ""),
        ("Two dogs playing together outside", [], "Two dogs playing together outside"),
        ("a dog running on the beach", [], "a dog running on the beach"),
        ("Outside, a dog runs on the sand, wet, happy.", [], "Outside, a dog runs on the sand, wet, happy."),
        ("a woman sits on a bench, holding a cup", [], "a woman sits on a bench, holding a cup"),
        ("sks, a photo of a dog, outdoors", ["sks", "outdoors"], "a photo of a dog"),
        ("A dog runs fast. dog, beach", ["dog", "beach"], "A dog runs fast."),
        ("dog, beach\nA dog runs, and it is wet.", ["dog", "beach"], "A dog runs, and it is wet."),
        ("一只狗在海滩上奔跑。", [], "一只狗在海滩上奔跑。"),
    ],
)
def test_tags_are_kept_as_typed_and_a_sentence_is_text(tmp_path, content, tags, text):
    (item,) = read(lay_out(tmp_path, {"a.txt": content}, ["a.jpg"])).items
    assert (list(item.tags), item.text) == (tags, text)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("sks, zebra, ant", Edit(add=("bee",)), "sks, zebra, ant, bee"),
        ("a,b\r\nc,d\r\n", Edit(add=("e",), remove=("d",)), "a,b,e\r\nc\r\n"),
        ("a, b\nThe sun is out today.\n", Edit(add=("c",), remove=("a",)), "b, c\nThe sun is out today.\n"),
        ("A dog runs.\n", Edit(add=("dog",)), "A dog runs., dog\n"),
        ("a, b, a, c, c, ", Edit(remove=("a",)), "b, c, c, "),
        ("a, b ||| c, d", Edit(remove=("c",)), "a, b ||| d"),
        ("a, b, c", Edit(rename={"a": "z"}), "z, b, c"),
        ("a\nb\n", Edit(add=("c",)), "a\nb\nc\n"),
        ("a", Edit(remove=("a",)), "\n"),
        ("", Edit(add=("a", "b")), "a, b\n"),
    ],
)
def test_an_edit_appends_on_the_first_line_and_never_sorts(tmp_path, before, edit, after):
    export_in_place(lay_out(tmp_path, {"a.txt": before}, ["a.jpg"]), {"a.jpg": edit})
    assert (tmp_path / "a.txt").read_bytes() == after.encode()


def test_a_hydrus_line_is_one_tag_and_a_new_file_follows_the_others(tmp_path):
    lay_out(tmp_path, {"a.jpg.txt": "creator:Lee, Ann\r\nblue sky\r\n"}, ["a.jpg", "b.png"])
    export_in_place(tmp_path, {"b.png": Edit(add=("x", "y"))})
    assert tags_of(read(tmp_path))["a.jpg"] == ["creator:Lee, Ann", "blue sky"]
    assert (tmp_path / "b.png.txt").read_bytes() == b"x\r\ny\r\n"


def test_two_images_beside_one_sidecar_change_only_together(tmp_path):
    collection = read(lay_out(tmp_path, {"a.txt": "dog"}, ["a.jpg", "a.png"]))
    assert tags_of(collection) == {"a.jpg": ["dog"], "a.png": ["dog"]}
    assert "a.txt: is shared by a.jpg and a.png" in messages(collection)
    edit = Edit(add=("cat",))
    for export in (export_in_place, lambda path, edits: export_copy(path, tmp_path / "out", edits=edits)):
        with pytest.raises(TagfixError, match="is shared by"):
            export(tmp_path, {"a.jpg": edit})
    assert len(export_in_place(tmp_path, {"a.jpg": edit, "a.png": edit}).files) == 1


def test_a_new_sidecar_never_tags_another_image_too(tmp_path):
    export_in_place(
        lay_out(tmp_path, {"b.txt": "x"}, ["a.jpg", "a.png", "b.jpg"]), {"a.png": Edit(add=("y",))}
    )
    assert tags_of(read(tmp_path)) == {"a.jpg": [], "a.png": ["y"], "b.jpg": ["x"]}


def test_the_same_name_in_two_folders_is_two_images(tmp_path):
    lay_out(tmp_path, {"x/1.txt": "dog", "y/1.TXT": "cat"}, ["x/1.png", "y/1.png"])
    assert tags_of(read(tmp_path)) == {"x/1.png": ["dog"], "y/1.png": ["cat"]}


def test_other_files_are_skipped_and_counted(tmp_path):
    others = dict.fromkeys(["a.jpg~", "clip.mp4", "._a.jpg", "Thumbs.db", "README.txt", "gone.txt"], "x")
    collection = read(lay_out(tmp_path, {"a.txt": "dog", **others}, ["a.jpg", ".tagfix/thumb.jpg"]))
    assert tags_of(collection) == {"a.jpg": ["dog"]}
    assert "skipped 2 files of a kind that is no image: a.jpg~, clip.mp4" in messages(collection)
    assert "skipped 1 .txt file without an image: gone.txt" in messages(collection)


def test_an_unreadable_sidecar_is_reported_and_never_overwritten(tmp_path):
    lay_out(tmp_path, {"a.txt": "café".encode("cp1252"), "b.txt": "cat"}, ["a.jpg", "b.jpg"])
    before, collection = contents(tmp_path), read(tmp_path)
    assert collection.unread == {"a.jpg"} and tags_of(collection)["b.jpg"] == ["cat"]
    assert "a.txt" in messages(collection) and "--encoding" in messages(collection)
    with pytest.raises(TagfixError, match="could not be read"):
        export_in_place(tmp_path, {"a.jpg": Edit(add=("x",))})
    assert contents(tmp_path) == before
    assert "a.jpg could not be read" in export_copy(tmp_path, tmp_path / "out.csv").losses[0]


def test_two_kinds_of_sidecar_are_a_choice(tmp_path):
    lay_out(tmp_path, {"a.txt": "dog", "a.caption": "cat", "a.wd14": "owl"}, ["a.jpg"])
    with pytest.raises(ChoiceNeeded) as raised:
        read(tmp_path)
    assert (raised.value.option, raised.value.choices) == ("sidecar_extension", (".txt", ".caption"))
    assert tags_of(read(tmp_path, sidecar_extension="wd14")) == {"a.jpg": ["owl"]}


def test_the_written_files_read_back_although_another_is_skipped(tmp_path):
    day = "It is a fine day.\r\n"
    files = {
        "a.txt": f"dog,beach\r\n{day}",
        "b.txt": f"|{day}",
        "c.txt": f"\r\n{day}",
        "d.txt": f"dog\r\n{day}",
    }
    lay_out(tmp_path, files, [f"{name}.jpg" for name in "abcd"])
    edits = {
        "a.jpg": Edit(add=("owl",), remove=("dog",), rename={"beach": "hound"}),
        "b.jpg": Edit(add=("owl",)),
        "c.jpg": Edit(add=("é <1>",)),
        "d.jpg": Edit(remove=("dog",)),
    }
    assert list(export_in_place(tmp_path, edits).skipped) == ["b.jpg"]
    assert tags_of(read(tmp_path))["c.jpg"] == ["é <1>"]
