"""Which columns of a table, and which of Label Studio's answers, are an image's tags."""

import json

import pytest

from formats.files import export_in_place, lay_out, messages, read, tags_of
from formats.samples import choices
from tagfix import ChoiceNeeded, TagfixError
from tagfix.formats import Edit

TIMELAPSE = (
    "File,RelativePath,DateTime,DeleteFlag,{},Count\n"
    "1.JPG,North\\May,2024-05-01 06:00:00,false,deer,1\n"
    "1.JPG,South\\May,2024-05-01 06:00:01,true,fox,1\n"
)
SHOTS = ["North/May/1.JPG", "South/May/1.JPG"]


def test_timelapse_joins_its_folder_column_and_its_flags_are_no_tags(tmp_path):
    lay_out(tmp_path, {"TimelapseData.csv": TIMELAPSE.format("Species")}, SHOTS)
    assert tags_of(read(tmp_path)) == {SHOTS[0]: ["deer"], SHOTS[1]: ["fox"]}
    export_in_place(tmp_path, {SHOTS[1]: Edit(rename={"fox": "roe deer"})})
    expected = TIMELAPSE.format("Species").replace("fox", "roe deer")
    assert (tmp_path / "TimelapseData.csv").read_text() == expected
    assert tags_of(read(tmp_path))[SHOTS[1]] == ["roe deer"]


def test_marks_are_not_settled_for_while_another_column_could_hold_the_tags(tmp_path):
    lay_out(tmp_path, {"data.csv": TIMELAPSE.format("Tierart")}, SHOTS)
    with pytest.raises(ChoiceNeeded, match=r"--tags-column: 'Tierart' \(gives 'deer'; 'fox'\)") as asked:
        read(tmp_path)
    assert asked.value.samples == {"Tierart": "'deer'; 'fox'", "0/1": "'Count'"}
    assert tags_of(read(tmp_path, tags_column="Tierart"))[SHOTS[1]] == ["fox"]


def test_a_column_of_any_name_is_a_folder_if_it_tells_two_files_apart(tmp_path):
    rows = "image,station,tags\n1.jpg,north,deer\n1.jpg,south,fox\n"
    lay_out(tmp_path, {"tags.csv": rows}, ["north/1.jpg", "south/1.jpg"])
    assert tags_of(read(tmp_path)) == {"north/1.jpg": ["deer"], "south/1.jpg": ["fox"]}


def test_several_columns_are_read_and_each_tag_is_written_to_its_own(tmp_path):
    rows = "image,animal,weather,night\na.jpg,deer,rain,1\nb.jpg,fox,snow,0\n"
    lay_out(tmp_path, {"tags.csv": rows}, ["a.jpg", "b.jpg"])
    chosen = {"tags_column": "animal,weather,night"}
    assert tags_of(read(tmp_path, **chosen)) == {"a.jpg": ["deer", "rain", "night"], "b.jpg": ["fox", "snow"]}
    export_in_place(tmp_path, {"a.jpg": Edit(add=("snow",), remove=("rain", "night"))}, **chosen)
    assert (tmp_path / "tags.csv").read_text() == rows.replace("rain,1", "snow,0")


@pytest.mark.parametrize(
    "rows",
    [
        "image,tag,confidence\na.jpg,dog,0.98\na.jpg,cat,0.01\n",
        "image,label,score\na.jpg,dog,0.98\nb.jpg,cat,0.4\n",
        "image,labels,confidence\na.jpg,dog,0.98\nb.jpg,cat,0.4\n",
        "image,prediction,probability\na.jpg,dog,0.98\nb.jpg,cat,0.4\n",
        "image,dog,cat\na.jpg,0.98,0.01\nb.jpg,0,1\n",
    ],
)
@pytest.mark.parametrize("opened", ["", "model.csv"])
def test_scores_are_refused_as_tags(tmp_path, rows, opened):
    lay_out(tmp_path, {"model.csv": rows}, ["a.jpg", "b.jpg"])
    with pytest.raises(TagfixError, match="--scores NAME=FILE"):
        read(tmp_path / opened)


def test_a_pictures_own_score_beside_its_tags_is_no_models_opinion(tmp_path):
    lay_out(
        tmp_path, {"tags.csv": 'image,tags,score\na.jpg,"dog, sea",0.9\nb.jpg,cat,0.4\n'}, ["a.jpg", "b.jpg"]
    )
    assert tags_of(read(tmp_path)) == {"a.jpg": ["dog", "sea"], "b.jpg": ["cat"]}


def test_roboflows_unlabeled_is_no_tag_and_follows_the_others(tmp_path):
    rows = "filename, Unlabeled, dog\na.jpg, 0, 1\nb.jpg, 1, 0\n"
    lay_out(tmp_path, {"_classes.csv": rows}, ["a.jpg", "b.jpg"])
    assert tags_of(read(tmp_path)) == {"a.jpg": ["dog"], "b.jpg": []}
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("dog",)), "b.jpg": Edit(add=("dog",))})
    assert (tmp_path / "_classes.csv").read_text() == "filename, Unlabeled, dog\na.jpg, 1, 0\nb.jpg, 0, 1\n"


def test_a_changed_celeba_list_warns_of_its_checksum(tmp_path):
    files = {"list_attr_celeba.txt": "1\nHat Smile\na.jpg  1 -1\n", "list_eval_partition.txt": "a.jpg 0\n"}
    lay_out(tmp_path, files, ["a.jpg"])
    assert not messages(read(tmp_path))
    assert "MD5" in export_in_place(tmp_path, {"a.jpg": Edit(add=("Smile",))}).warnings[0]


def label_studio(folder, **results):
    tasks = [{"data": {"image": f"{i}.jpg"}, "annotations": [{"result": own}]} for i, own in results.items()]
    return lay_out(folder, {"export.json": json.dumps(tasks)}, [f"{name}.jpg" for name in results])


def test_a_value_that_two_questions_share_belongs_to_its_question(tmp_path):
    def answers(blurry, person):
        return [choices(blurry, control="blurry"), choices(person, control="person") | {"id": "r2"}]

    label_studio(tmp_path, a=answers("Yes", "No"), b=answers("No", "Yes"))
    assert tags_of(read(tmp_path)) == {
        "a.jpg": ["blurry:Yes", "person:No"],
        "b.jpg": ["blurry:No", "person:Yes"],
    }
    export_in_place(tmp_path, {"a.jpg": Edit(add=("person:Yes",), remove=("person:No",))})
    assert json.loads((tmp_path / "export.json").read_text())[0]["annotations"][0]["result"] == answers(
        "Yes", "Yes"
    )


def test_a_boxs_choice_is_no_tag_of_the_image(tmp_path):
    box = {
        "id": "r1",
        "from_name": "box",
        "type": "rectanglelabels",
        "value": {"x": 1, "rectanglelabels": ["dog"]},
    }
    label_studio(tmp_path, a=[box, choices("blurry", control="quality"), choices("indoors") | {"id": "r2"}])
    assert tags_of(read(tmp_path)) == {"a.jpg": ["indoors"]}


def test_label_studios_table_asks_where_it_has_boxes_and_refuses_their_choices(tmp_path):
    box = '{""x"": 1, ""rectanglelabels"": [""dog""]}'
    rows = (
        "annotation_id,annotator,image,label,quality,scene\n"
        f'1,1,a.jpg,"[{box}]",blurry,park\n2,1,b.jpg,"[{box}, {box}]","[""blurry"", ""sharp""]",beach\n'
    )
    lay_out(tmp_path, {"result.csv": rows}, ["a.jpg", "b.jpg"])
    with pytest.raises(ChoiceNeeded, match="has regions"):
        read(tmp_path)
    with pytest.raises(TagfixError, match="a choice for each box"):
        read(tmp_path, tags_column="quality")
    assert tags_of(read(tmp_path, tags_column="scene")) == {"a.jpg": ["park"], "b.jpg": ["beach"]}
