import pytest

from formats.files import export_in_place, lay_out, messages, read, tags_of
from tagfix import ChoiceNeeded, TagfixError
from tagfix.formats import Edit

IMAGES = ["img/a 1.jpg", "img/b.jpg", "img/c.jpg"]


def listed(folder, *numbers, name="train_list.txt", **files):
    lines = "".join(
        f"{image.replace('/', chr(92))}{own}\r\n" for image, own in zip(IMAGES, numbers, strict=True)
    )
    return lay_out(folder, {name: lines} | {f"{key}.txt": text for key, text in files.items()}, IMAGES) / name


@pytest.mark.parametrize(
    ("numbers", "edited"),
    [
        ((" 2 0", " 0", " 1"), " 0 1"),
        (("\t2,0", "\t0", "\t1"), "\t0,1"),
        (("\t1,0,1", "\t1,0,0", "\t0,1,0"), "\t1,1,0"),
    ],
)
def test_class_numbers_or_marks_are_read_and_written_as_the_file_has_them(tmp_path, numbers, edited):
    path = listed(tmp_path / "in", *numbers)
    assert [set(tags) for tags in tags_of(read(path.parent)).values()] == [{"0", "2"}, {"0"}, {"1"}]
    export_in_place(path, {"img/b.jpg": Edit(add=("1",))})
    assert path.read_bytes() == listed(tmp_path / "wanted", numbers[0], edited, numbers[2]).read_bytes()


@pytest.mark.parametrize("labels", ["cat\ndog\nowl\n", "2 owl\n0 cat\n1 dog\n"])
def test_a_list_of_names_beside_it_names_the_classes(tmp_path, labels):
    path = listed(tmp_path, " 2 0", " 0", " 0", labels=labels)
    assert (tags_of(read(path))["img/a 1.jpg"], messages(read(path))) == (["owl", "cat"], "")
    export_in_place(path, {"img/b.jpg": Edit(rename={"cat": "dog"})})
    assert "b.jpg 1\n" in path.read_text()
    with pytest.raises(TagfixError, match=r"no class number for 'fox'; add it to labels\.txt"):
        export_in_place(path, {"img/b.jpg": Edit(add=("fox",))})


def test_a_list_of_any_name_is_found_where_nothing_else_holds_tags(tmp_path):
    listed(tmp_path, " 1", " 2", " 2", name="photos.txt")
    assert tags_of(read(tmp_path))["img/b.jpg"] == ["2"]


def test_class_folders_beside_a_list_are_asked_about(tmp_path):
    lay_out(tmp_path, {"train.txt": "cat/a.jpg 0\ndog/b.jpg 1\n"}, ["cat/a.jpg", "dog/b.jpg"])
    with pytest.raises(ChoiceNeeded, match="'image-list', 'folders'"):
        read(tmp_path)
    assert tags_of(read(tmp_path, input_format="image-list"))["dog/b.jpg"] == ["1"]


def test_names_that_do_not_fit_the_numbers_are_not_used(tmp_path):
    collection = read(listed(tmp_path, " 1", " 2", " 2", labels="cat\ndog\n"))
    assert tags_of(collection)["img/b.jpg"] == ["2"]
    assert "labels.txt has no name for 2" in messages(collection)


def test_a_list_of_single_classes_gains_no_second(tmp_path):
    with pytest.raises(TagfixError, match="one class for each image"):
        export_in_place(listed(tmp_path, " 1", " 2", " 2"), {"img/b.jpg": Edit(add=("1",))})


def test_numbers_in_columns_are_asked_about(tmp_path):
    path = listed(tmp_path, " 1 640 480", " 2 800 600", " 2 640 480")
    with pytest.raises(ChoiceNeeded, match=r"--tags-column: '1' \(gives '1'; '2'\)"):
        read(path)
    export_in_place(path, {"img/b.jpg": Edit(add=("1",), remove=("2",))}, tags_column="1")
    assert "b.jpg 1 800 600\n" in path.read_text()


@pytest.mark.parametrize("dummy", [" -1", " 0"])
def test_a_test_lists_dummies_are_withheld_labels(tmp_path, dummy):
    lay_out(tmp_path, {"train_list.txt": "d.jpg 0\ne.jpg 1\n"}, ["d.jpg", "e.jpg"])
    listed(tmp_path, dummy, dummy, dummy, name="test_list.txt")
    collection = read(tmp_path)
    assert collection.unread == set(IMAGES) == set(collection.splits["test"])
    assert tags_of(collection) == {"d.jpg": ["0"], "e.jpg": ["1"]} | {image: [] for image in IMAGES}
