"""Frames and data sets in memory as collections."""

import io
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tagfix
from formats.shard_samples import photo
from tagfix import ReadOptions, TagfixError, Verdict, notebook
from tagfix.formats import read_scores

pandas = pytest.importorskip("pandas")
NAMES = ["a.png", "b.png", "c.png"]


@pytest.fixture(autouse=True)
def beside_photos(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGFIX_PROJECTS", str(tmp_path / "projects"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for number, name in enumerate(NAMES):
        (tmp_path / "work" / name).write_bytes(photo(number))


def cleaned(frame, *verdicts, **options):
    """Each verdict names its image by a row."""
    with tagfix.open(frame, options=ReadOptions(**options)) as project:
        images = project.images_of_rows()
        project.review([Verdict(images[row], tag, present) for row, tag, present in verdicts])
        return project.cleaned()


def test_a_pandas_frame_comes_back_with_its_index_types_and_other_columns():
    columns = {
        "image": NAMES,
        "tags": [np.array(["dog", "hot, dry"]), None, {"cat"}],
        "size": [1.5, np.nan, 3],
    }
    frame = pandas.DataFrame(columns | {"features": list(np.eye(3))}, index=[7, 7, 9])
    result = cleaned(frame, (0, "dog", "no"), (1, "sea", "yes"))
    assert list(result["tags"]) == [["hot, dry"], ["sea"], ["cat"]]
    pandas.testing.assert_frame_equal(result.drop(columns="tags"), frame.drop(columns="tags"))
    assert list(frame["tags"].iloc[0]) == ["dog", "hot, dry"]


@pytest.mark.parametrize(
    ("given", "old", "new", "expected"),
    [
        (
            pandas.Categorical(["dog", "cat", "cat"]),
            "dog",
            "owl",
            pandas.Categorical(["owl", "cat", "cat"], ["cat", "dog", "owl"]),
        ),
        ([3, 5, 5], "3", "7", [7, 5, 5]),
        ([3.0, None, 5.0], "3", "5", [5.0, None, 5.0]),
        (["dog; sea", "cat", "cat; sea"], "dog", "owl", ["sea; owl", "cat", "cat; sea"]),
        ([[1, 0, 0], [0, 1, 1], [0, 0, 0]], "0", "2", [[0, 0, 1], [0, 1, 1], [0, 0, 0]]),
    ],
)
def test_a_column_keeps_its_type(given, old, new, expected):
    result = cleaned(pandas.DataFrame({"image": NAMES, "label": given}), (0, old, "no"), (0, new, "yes"))
    pandas.testing.assert_series_equal(result["label"], pandas.Series(expected, name="label"))


def test_a_row_or_a_column_for_each_tag_stays_so():
    long = pandas.DataFrame({"image": ["a.png", "a.png", "b.png"], "tag": ["dog", "sea", "cat"]})
    result = cleaned(long, (0, "dog", "no"), (2, "owl", "yes"))
    assert result.values.tolist() == [["a.png", "sea"], ["b.png", "cat"], ["b.png", "owl"]]
    wide = pandas.DataFrame(
        {"dog": [True, False, True], "cat": [False, True, False]}, pandas.Index(NAMES, name="image")
    )
    expected = wide.assign(dog=[False, False, True], owl=[False, True, False])
    pandas.testing.assert_frame_equal(cleaned(wide, (0, "dog", "no"), (1, "owl", "yes")), expected)


def test_a_teams_answers_stay_and_the_result_follows_them():
    answers = {
        "image": [photo(0)] * 3,
        "annotator": ["ann", "bo", "cy"],
        "tags": [["dog"], ["dog", "sea"], []],
    }
    result = cleaned(pandas.DataFrame(answers), (0, "owl", "yes"))
    assert result[:3].to_dict("list") == answers
    assert result[3:].values.tolist() == [[photo(0), "tagfix", ["dog", "owl"]]]
    numbered = pandas.DataFrame({"image": ["a.png"] * 3, "worker_id": [1, 2, 3], "label": ["x", "y", "y"]})
    assert cleaned(numbered)[2:].values.tolist() == [["a.png", "3", "y"], ["a.png", "tagfix", "y"]]


def test_polars_comes_back_as_polars():
    polars = pytest.importorskip("polars")
    kinds = polars.Series(["dog", "cat", "cat"], dtype=polars.Enum(["cat", "dog"]))
    frame = polars.DataFrame({"image": [photo(0), photo(1), photo(1)], "label": kinds})
    result = cleaned(frame, (2, "cat", "no"), (2, "owl", "yes"))
    assert result.schema["label"] == polars.Enum(["cat", "dog", "owl"])
    assert result.rows() == [(photo(0), "dog"), (photo(1), "cat"), (photo(1), "owl")]


def test_a_dataset_keeps_its_images_classes_and_withheld_labels():
    datasets = pytest.importorskip("datasets")
    classes = ["cat", "tench, Tinca tinca"]
    features = datasets.Features(image=datasets.Image(), kind=datasets.ClassLabel(names=classes))
    images = [{"bytes": photo(5), "path": None}, {"bytes": photo(6), "path": None}, "a.png"]
    data = datasets.Dataset.from_dict({"image": images, "kind": [1, -1, 0]}, features, split="test")
    with tagfix.open(data) as project:
        first, withheld, last = project.images_of_rows()
        assert (project.image(first).tags, withheld, project.protected_splits) == (
            (classes[1],),
            None,
            ["test"],
        )
        assert [(project.root / name).read_bytes() for name in (first, last)] == [photo(5), photo(0)]
        project.review([Verdict(last, "owl", "yes")])
        with pytest.raises(TagfixError, match="cannot hold"):
            project.cleaned()
        project.review([Verdict(last, "cat", "no")])
        result = project.cleaned()
    assert (list(result["kind"]), result.features["kind"].names) == ([1, -1, 2], [*classes, "owl"])
    assert result.column_names == ["image", "kind"] and result[1]["image"].size == (32, 24)
    with pytest.raises(TagfixError, match="give one split"):
        tagfix.open(datasets.DatasetDict(test=data))


def test_the_same_content_finds_its_project_and_deleting_it_leaves_no_copy(tmp_path):
    pixels = [np.asarray(Image.open(io.BytesIO(photo(0)))), Image.open("b.png")]
    frame = pandas.DataFrame({"image": pandas.Series(pixels, dtype=object), "tags": [["dog"], ["cat"]]})
    first = tagfix.open(frame)  # A notebook's cell closes nothing.
    first.review([Verdict(first.images_of_rows()[0], "sea", "yes")])
    with pytest.raises(TagfixError, match="read-only"):
        first.export(in_place=True)
    with tagfix.open(frame[::-1].assign(rating=[0.5, 1.5])) as again:
        assert list(again.cleaned()["tags"]) == [["cat"], ["dog", "sea"]]
    with tagfix.open(frame.assign(tags=[["owl"], ["cat"]])) as other:
        assert len(other.history.verdicts()) == 0
    for each in tagfix.projects():
        tagfix.delete_project(each.folder)
    assert not [*(tmp_path / "projects").rglob("*.png"), *(tmp_path / "projects").rglob("*.csv")]


def test_a_chosen_project_follows_a_growing_frame(tmp_path):
    frame = pandas.DataFrame(
        {"image": [str(tmp_path / "work" / name) for name in NAMES], "tags": [["dog"]] * 3}
    )
    with tagfix.open(frame[:2], project=tmp_path / "kept") as project:
        project.review(pandas.DataFrame({"image": frame["image"][:2], "tag": "sea", "present": [True, None]}))
    with tagfix.open(frame, project=tmp_path / "kept") as project:
        assert list(project.cleaned()["tags"]) == [["dog", "sea"], ["dog"], ["dog"]]


def test_arrays_follow_the_frames_rows_and_results_show_themselves():
    random = np.random.default_rng(0)
    is_dog = random.random(200) < 0.5
    features = np.c_[is_dog, ~is_dog] * 5 + random.normal(size=(200, 2))
    dog = "<b>dog</b>"
    tags = [[dog if own else "cat", "pet"] for own in is_dog]
    row = int(is_dog.argmax())
    tags[row] = ["pet"]
    images = ["a.png" if own == row else f"{(own * 7) % 200}.png" for own in range(200)]
    with tagfix.open(pandas.DataFrame({"image": images, "tags": tags})) as project:
        assert list(project.suggestions().to_pandas()["image"]) == []
        with pytest.raises(TagfixError, match="200 rows"):
            project.run(views={"image": features[1:]})
        project.run(1, views={"image": features}, scores=np.c_[is_dog, ~is_dog, [1] * 200] * 0.8 + 0.1)
        assert project.inspector.explain("a.png", dog).views["scores"] > 0.5
        found = project.suggestions()
        assert found.to_pandas()[["image", "tag", "action"]].values.tolist() == [["a.png", dog, "add"]]
        assert project.tags().to_pandas().set_index("name")["count"]["pet"] == 200
        assert project.cleaned(accept_above=0.5)["tags"][row] == ["pet", dog]
        for shown in (found, project.status(), project.inspector.explain("a.png", dog)):
            html = shown._repr_html_()
            assert "data:image/jpeg" in html and "&lt;b&gt;dog" in html and dog not in html


def test_the_window_gets_the_project_and_gives_it_back(tmp_path, monkeypatch):
    from tagfix.notebook import window
    from tagfix_app.cli.app import run_command
    from tagfix_app.gui import launch

    def review(collection, project, **_):
        with tagfix.open(collection, project=project) as opened:
            opened.review([Verdict("a.png", "sea", "yes")])
        return 0

    def run(command, **_):
        assert command[:4] == [sys.executable, "-P", "-m", "tagfix_app"]
        return window.subprocess.CompletedProcess(command, run_command(command[4:]), b"", b"")

    monkeypatch.setattr(launch, "open_window", review)
    monkeypatch.setattr(window.subprocess, "run", run)
    with tagfix.open(pandas.DataFrame({"image": NAMES, "tags": [["dog"]] * 3})) as project:
        assert len(project.history.verdicts()) == 0
        project.open_window()
        assert len(project.history.verdicts()) == 1
        assert project.cleaned()["tags"][0] == ["dog", "sea"]


def test_what_cannot_be_read_is_named():
    with pytest.raises(TagfixError, match="a list is no collection"):
        tagfix.open([1, 2])
    with pytest.raises(tagfix.ChoiceNeeded, match=r"^the frame: several columns could hold the tags"):
        tagfix.open(pandas.DataFrame({"image": NAMES, "tags": ["a", "b", "c"], "labels": ["d", "e", "f"]}))
    with pytest.raises(TagfixError, match="has no rows"):
        tagfix.open(pandas.DataFrame({"image": [], "tags": []}))


def test_odd_names_and_text_come_back_as_they_were():
    texts = [' "a;b",\r\nc ', "=1+1", "007"]
    columns = {" Image ": NAMES, "tags": [["dog"], [], ["a\nb"]], 3: texts, "md5": [b"1", b"2", b"3"]}
    frame = pandas.DataFrame(columns)
    expected = frame.assign(tags=[["dog"], ['say "hi"'], ["a\nb"]])
    pandas.testing.assert_frame_equal(cleaned(frame, (1, 'say "hi"', "yes")), expected)


def test_scores_name_their_tags_or_follow_the_order_of_classes(tmp_path):
    def read(scores):
        tags = partial(notebook.in_class_order, ["10", "9"])
        table = read_scores(Path(notebook.scores_file("own", scores, lambda: NAMES[::-1], tags, tmp_path)))
        return {tag: table.values[table.images.index("c.png"), place] for place, tag in enumerate(table.tags)}

    matrix = np.array([[0.25, 0.75], [1, 0], [1, 0]])
    assert read(matrix) == {"9": 0.25, "10": 0.75}
    assert read(pandas.DataFrame(matrix, columns=["dog", "cat"])) == {"dog": 0.25, "cat": 0.75}
    assert read(pandas.DataFrame({"image": ["c.png"], "tag": "owl", "score": 0.5})) == {"owl": 0.5}
    with pytest.raises(TagfixError, match="1 columns for 2 tags"):
        read(matrix[:, :1])
