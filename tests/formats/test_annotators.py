"""Files with several people's answers."""

import csv
import io
import json
import random

import openpyxl
import pytest

from formats.files import (
    carry_out,
    contents,
    export_copy,
    export_in_place,
    lay_out,
    messages,
    read,
    tag_sets,
    tags_of,
)
from formats.samples import choices, parquet, workbook
from tagfix import TagfixError
from tagfix.formats import Edit, plan_copy

IMAGES = ["a.jpg", "b.jpg", "c.jpg"]
ANSWERS = {
    "ann": {"a.jpg": ("dog", "sea"), "b.jpg": ("cat",), "c.jpg": ()},
    "bob": {"a.jpg": ("dog",), "b.jpg": ("cat", "sea"), "c.jpg": ()},
    "eve": {"a.jpg": ("dog", "sea"), "c.jpg": ("cat",)},
}
GIVEN = {"a.jpg": ["dog", "sea"], "b.jpg": ["cat", "sea"], "c.jpg": []}
ROWS = [(image, name, own[image]) for image in IMAGES for name, own in ANSWERS.items() if image in own]
CLASSES = ["dog", "cat", "sea"]
RECORDS = [{"file_name": image, "rater": name, "tags": list(tags)} for image, name, tags in ROWS]


def table(*rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def annotation(name, *tags, **more):
    return {"completed_by": {"id": 7, "email": name}, "result": [choices(*tags)] if tags else []} | more


def tasks(**annotations):
    return json.dumps(
        [{"data": {"image": f"{stem}.jpg"}, "annotations": own} for stem, own in annotations.items()]
    )


LISTS = [
    ("image", "annotator", "tags", "seconds"),
    *((i, name, ", ".join(tags), 3) for i, name, tags in ROWS),
]
WIDE = [
    ("image", "Rater", *CLASSES),
    *((i, name, *(int(c in tags) for c in CLASSES)) for i, name, tags in ROWS),
]
FILES = {
    "lists.csv": table(*LISTS),
    "long.csv": table(
        ("worker_id", "image", "tag"), *((n, i, t) for i, n, tags in ROWS for t in tags or [""])
    ),
    "wide.csv": table(*WIDE),
    "lists.xlsx": workbook(Answers=LISTS),
    "wide.xlsx": workbook(Answers=WIDE),
    "metadata.jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "metadata.parquet": parquet(RECORDS),
    "studio.json": tasks(
        **{image[0]: [annotation(name, *tags) for i, name, tags in ROWS if i == image] for image in IMAGES}
    ),
    "studio.csv": table(
        ("annotation_id", "annotator", "choice", "image"),
        *((1, n, json.dumps({"choices": t}) if t[1:] else "".join(t), i) for i, n, t in ROWS),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_person_is_heard_and_half_of_them_give_a_tag(tmp_path, name):
    collection = read(lay_out(tmp_path, {name: FILES[name]}, IMAGES))
    assert (collection.annotations, tags_of(collection), messages(collection)) == (ANSWERS, GIVEN, "")


@pytest.mark.parametrize("name", FILES)
def test_an_export_adds_its_result_and_rewrites_nobodys_answer(tmp_path, name):
    lay_out(tmp_path, {name: FILES[name]}, IMAGES)
    export_in_place(
        tmp_path, {"a.jpg": Edit(add=("owl",), remove=("dog",)), "b.jpg": Edit(rename={"cat": "lynx"})}
    )
    collection = read(tmp_path)
    assert tag_sets(collection) == {"a.jpg": {"sea", "owl"}, "b.jpg": {"lynx", "sea"}, "c.jpg": set()}
    assert collection.annotations == ANSWERS
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("sea", "owl")), "c.jpg": Edit(add=("cat",))})
    collection = read(tmp_path)
    assert tag_sets(collection) == {
        "a.jpg": set(),
        "b.jpg": {"lynx", "sea"},
        "c.jpg": {"cat"},
    }
    assert (collection.annotations, messages(collection)) == (ANSWERS, "")


def test_the_result_has_a_row_for_every_image_and_the_peoples_rows_keep_their_bytes(tmp_path):
    lay_out(tmp_path, {"t.csv": FILES["lists.csv"]}, IMAGES)
    export_in_place(tmp_path, {"c.jpg": Edit(add=("cat",), text="A cat.")})
    rows = list(csv.reader(io.StringIO((tmp_path / "t.csv").read_text())))
    assert [row[:4] for row in rows if row[1] != "tagfix"] == [list(map(str, row)) for row in LISTS]
    assert [row for row in rows if row[1] == "tagfix"] == [
        ["a.jpg", "tagfix", "dog, sea", "", ""],
        ["b.jpg", "tagfix", "cat, sea", "", ""],
        ["c.jpg", "tagfix", "cat", "", "A cat."],
    ]


def test_a_workbooks_new_marks_are_numbers(tmp_path):
    export_in_place(lay_out(tmp_path, {"t.xlsx": FILES["wide.xlsx"]}, IMAGES), {"c.jpg": Edit(add=("cat",))})
    assert list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)[-1] == ("c.jpg", "tagfix", 0, 1, 0)


@pytest.mark.parametrize("name", ["long.csv", "studio.json"])
def test_a_part_keeps_its_answers_and_another_format_names_their_loss(tmp_path, name):
    collection = read(lay_out(tmp_path / "in", {name: FILES[name]}, IMAGES))
    carry_out(plan_copy(collection, {"b.jpg": Edit(remove=("sea",))}, tmp_path / "part", None, {"b.jpg"}))
    part = read(tmp_path / "part")
    assert tags_of(part) == {"b.jpg": ["cat"]} and part.annotations["bob"] == {"b.jpg": ("cat", "sea")}
    assert "annotator's own answers" in export_copy(tmp_path / "in", tmp_path / "json", "json").losses[0]


def test_a_class_is_the_commonest_and_no_order_of_the_rows_breaks_a_tie(tmp_path):
    rows = [(f"{n}.jpg", name, tag) for n in range(40) for name, tag in (("ann", "cat"), ("bob", "dog"))]
    rows += [
        ("x.jpg", name, tag) for name, tag in zip("abcde", ["cat", "cat", "dog", "owl", "fox"], strict=True)
    ]
    rows += [
        ("y.jpg", "a", "cat"),
        ("y.jpg", "b", ""),
        ("y.jpg", "c", ""),
        ("z.jpg", "a", ""),
        ("z.jpg", "b", "owl"),
    ]
    readings = []
    for seed in range(3):
        random.Random(seed).shuffle(rows)
        readings.append(
            tags_of(read(lay_out(tmp_path, {"t.csv": table(("image", "worker", "label"), *rows)})))
        )
    given = readings[0]
    assert readings == [given] * 3 and [given[f"{name}.jpg"] for name in "xyz"] == [["cat"], [], ["owl"]]
    assert 10 < sum(given[f"{n}.jpg"] == ["cat"] for n in range(40)) < 30
    assert all(len(given[f"{n}.jpg"]) == 1 for n in range(40))


def test_a_column_of_0_and_1_stays_a_tag_whatever_its_name(tmp_path):
    collection = read(lay_out(tmp_path, {"t.csv": "image,worker,crane\na.jpg,1,0\nb.jpg,0,1\n"}, IMAGES[:2]))
    assert tags_of(collection) == {"a.jpg": ["worker"], "b.jpg": ["crane"]} and not collection.annotations
    lay_out(tmp_path, {"t.csv": "image,worker,rater,crane\na.jpg,1,0,0\na.jpg,1,1,0\na.jpg,0,2,1\n"})
    assert read(tmp_path).annotations == {
        "0": {"a.jpg": ("worker",)},
        "1": {"a.jpg": ("worker",)},
        "2": {"a.jpg": ("crane",)},
    }


@pytest.mark.parametrize(
    ("column", "options", "people"),
    [
        ("who", {"annotator_column": "who"}, 2),
        ("user_name", {}, 2),
        ("who", {}, 0),
        ("worker", {"annotator_column": "none"}, 0),
    ],
)
def test_the_annotators_column_is_found_or_named(tmp_path, column, options, people):
    lay_out(tmp_path, {"t.csv": f"image,{column},tags\na.jpg,0,dog\na.jpg,1,cat\n"}, IMAGES[:1])
    assert len(read(tmp_path, **options).annotations) == people


def test_one_persons_file_is_changed_where_it_stands(tmp_path):
    lay_out(tmp_path, {"t.csv": "image,annotator,tags\na.jpg,ann,dog\nb.jpg,,\n"}, IMAGES[:2])
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("dog",)), "b.jpg": Edit(add=("cat",))})
    assert contents(tmp_path)["t.csv"] == b"image,annotator,tags\na.jpg,ann,\nb.jpg,,cat\n"
    assert not read(tmp_path).annotations


def test_one_persons_split_of_a_teams_work_is_not_rewritten(tmp_path):
    files = {
        "train.csv": "image,rater,tags\na.jpg,ann,dog\na.jpg,bob,dog\n",
        "test.csv": "image,rater,tags\nb.jpg,eve,cat\n",
    }
    export_in_place(lay_out(tmp_path, files, IMAGES[:2]), {"b.jpg": Edit(remove=("cat",))})
    collection = read(tmp_path)
    assert tags_of(collection)["b.jpg"] == [] and collection.annotations["eve"] == {"b.jpg": ("cat",)}


def test_label_studios_ground_truth_stands_and_is_no_annotator(tmp_path):
    own = [annotation("ann", "cat"), annotation("bob", "cat"), annotation("lead", "dog", ground_truth=True)]
    collection = read(lay_out(tmp_path, {"t.json": tasks(a=own, b=[])}, IMAGES[:2]))
    assert tags_of(collection) == {"a.jpg": ["dog"], "b.jpg": []}
    assert (collection.ground_truth, list(collection.annotations)) == ({"a.jpg": ("dog",)}, ["ann", "bob"])
    export_in_place(tmp_path, {"b.jpg": Edit(add=("cat",))})
    first, second = json.loads((tmp_path / "t.json").read_text())
    assert first["annotations"][:3] == own and "completed_by" not in second["annotations"][0]


def test_what_an_annotator_typed_is_not_rewritten_either(tmp_path):
    typed = annotation("ann", "cat")
    typed["result"].append({"type": "textarea", "value": {"text": ["A cat."]}})
    lay_out(tmp_path, {"t.json": tasks(a=[typed, annotation("bob", "cat")])}, IMAGES[:1])
    assert "cannot hold the new text" in export_in_place(tmp_path, {"a.jpg": Edit(text="A lynx.")}).losses[0]
    assert read(tmp_path).items[0].text == "A cat."


def test_a_name_that_is_typed_in_two_ways_is_one_person(tmp_path):
    rows = "image,annotator,tags\na.jpg,Zoë,dog\nb.jpg,zoe\u0308.,cat\na.jpg,Bo,dog\n"
    lay_out(tmp_path, {"answers.csv": rows.encode()}, ["a.jpg", "b.jpg"])
    assert read(tmp_path).annotations == {
        "Bo": {"a.jpg": ("dog",)},
        "Zoë": {"a.jpg": ("dog",), "b.jpg": ("cat",)},
    }


def test_a_short_line_that_puts_an_image_among_the_annotators_is_named(tmp_path):
    table = "annotation_id,annotator,choice,id,image\n1,b.jpg,cat\n2,1,dog,2,c.jpg\n3,1,dog,3,d.jpg\n"
    lay_out(tmp_path, {"tasks.csv": table}, ["b.jpg", "c.jpg", "d.jpg"])
    with pytest.raises(TagfixError, match="line 2: its cells do not fit the header"):
        read(tmp_path / "tasks.csv")
