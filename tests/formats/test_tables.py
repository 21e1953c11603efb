import io
import os
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from formats.files import export_copy, export_in_place, lay_out, messages, read, tags_of
from formats.samples import workbook
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats import read_table
from tagfix.formats.common.edits import Edit

EXPECTED = {"x/a.jpg": ["dog", "hot dog"], "x/b.jpg": ["cat"]}


def table(folder, content, name="t.csv"):
    return lay_out(folder, {name: content}, EXPECTED) / name


@pytest.mark.parametrize(
    "content",
    [
        "image;tags\nx/a.jpg;dog, hot dog\nx/b.jpg;cat",
        "sep=;\r\nimage;tags\r\nx/a.jpg;dog|hot dog\r\nx/b.jpg;cat\r\n",
        'My photos, 2024\nName:,Ann\n\nFile Name,TAGS\nx/a.jpg,"dog,hot dog"\n,\n\nx/b.jpg,cat\nTotal,2\n',
        ' image , tags \r x/a.jpg , "dog , hot dog" \r x/b.jpg , cat \r',
        '# from the archive\n,tags,image,\n,"dog\nhot dog",x\\a.jpg,\n,cat,.\\X\\B.JPG,\n',
        "id,labels\nx/a,\"['dog' 'hot dog']\"\nx/b,['cat']\n",
        "image,tags\nx/a.jpg,\"('dog', 'hot dog')\"\nx/b.jpg,\"('cat',)\"\n",
        "image;tags\nx/a.jpg;{'dog', 'hot dog'}\nx/b.jpg;{'cat'}\n",
        "image;tags\nx/a.jpg;[dog, hot dog]\nx/b.jpg;[cat]\n",
        "Cover,x/a.jpg\n\nimage,tags\nx/a.jpg,dog|hot dog\nx/b.jpg,cat\n,\nExported on Monday,\n",
        "id,image,dog,hot dog,cat\n0,x/a.jpg,1,1,0\n1,x/b.jpg,0,0,1\n",
        "id,picture_ref,keywords\n1,x/a.jpg,dog;hot dog\n2,x/b.jpg,cat\n",
        "x/a.jpg,dog;hot dog\nx/b.jpg,cat\n",
        "image,tags\nx/a.jpg,dog\nx/b.jpg,cat\nimage,tags\nx/a.jpg,hot dog\n",
        "image,label\nx/a.jpg,dog\nx/b.jpg,cat\nx/a.jpg,hot dog\n",
        "image,dog,hot dog,cat,split\nx/a.jpg,TRUE,TRUE,FALSE,train\nx/b.jpg,FALSE,FALSE,TRUE,test\n",
        "image;dog;hot dog;cat;text\nx/a.jpg;x;X;;\nx/b.jpg;;;x;\n",
        ",image,dog,hot dog,cat\n0,x/a.jpg,1.0,1.0,0.0\n1,x/b.jpg,0.0,0.0,1.0\n",
        "image,tags\nC:\\Users\\Ann\\x\\a.jpg,dog|hot dog\n/home/ann/x/b.jpg,cat\n",
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one_and_takes_edits(tmp_path, content):
    path = table(tmp_path, content)
    assert tags_of(read(tmp_path)) == tags_of(read(path)) == EXPECTED
    export_in_place(path, {"x/a.jpg": Edit(remove=("dog",)), "x/b.jpg": Edit(add=("owl",))})
    assert tags_of(read(path)) == {"x/a.jpg": ["hot dog"], "x/b.jpg": ["cat", "owl"]}


def test_spaces_part_tags_as_on_kaggle(tmp_path):
    rows = "image_name,tags\nt_0,haze primary\nt_1,clear primary water\nt_2,clear primary\n"
    lay_out(
        tmp_path,
        {"train.csv": rows},
        [f"{folder}/t_{n}.jpg" for n in range(3) for folder in ("train", "test")],
    )
    collection = read(tmp_path)
    assert (collection.root.name, tags_of(collection)["t_0.jpg"]) == ("train", ["haze", "primary"])
    with pytest.raises(TagfixError, match="cannot hold"):
        export_in_place(tmp_path, {"t_0.jpg": Edit(add=("bare ground",))})
    export_in_place(tmp_path, {"t_0.jpg": Edit(add=("road",))})
    assert (tmp_path / "train.csv").read_text() == rows.replace("haze primary", "haze primary road")


@pytest.mark.parametrize(
    ("content", "option", "choice", "tags"),
    [
        ("image,tags\nx/a.jpg,hot dog\nx/b.jpg,cat", "separator", "space", ["hot", "dog"]),
        ('image,tags\nx/a.jpg,"Lee, Ann; sea"', "separator", ";", ["Lee, Ann", "sea"]),
        ("image,labels\nx/a.jpg,Barn Owl\n1,Barn Swallow\n2,Snowy Owl", "separator", "comma", ["Barn Owl"]),
        ('image,tag\nx/a.jpg,"Lee, Ann"\nx/b.jpg,sea', "input_format", "csv-long", ["Lee, Ann"]),
        ("image,tags,labels\nx/a.jpg,dog,pet", "tags_column", "labels", ["pet"]),
        ("image,motifs,by\nx/a.jpg,dog,Ann", "tags_column", "motifs", ["dog"]),
        ("ref,tags\nx/a,dog", "image_column", "ref", ["dog"]),
    ],
)
def test_two_readings_are_a_choice(tmp_path, content, option, choice, tags):
    with pytest.raises(ChoiceNeeded) as raised:
        read(table(tmp_path, content))
    assert raised.value.option == option and choice in raised.value.choices
    assert tags_of(read(tmp_path / "t.csv", **{option: choice}))["x/a.jpg"] == tags


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("image,tags\nx/a.jpg,dog,cat\n", "line 2: has more cells than the header"),
        ('image,tags\nx/a.jpg,"dog\nx/b.jpg,cat\n', "line 2: a quotation mark is not closed"),
        ('image,tags\nx/a.jpg,"dog\nx/b.jpg,"cat"\n', "line 2: a quotation mark is not closed"),
        ("image,tags\n\n,dog\n", "line 3: names no image"),
        ("image,dog\nx/a.jpg,1\nx/b.jpg,0\nx/c.jpg,#N/A\n", "line 4: 'dog' is '#N/A'"),
        ("image,tag,present\nx/a.jpg,dog,no\n", "holds verdicts"),
        ("image,tags\n", "lists no images"),
        ("", "has no table"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(tmp_path, content, cause):
    with pytest.raises(TagfixError, match=f"t.csv.*{cause}"):
        read(table(tmp_path, content))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "image,tags\r\nx/a.jpg,café\r\n"),
        ("metadata.jsonl", '{"file_name":"x/a.jpg","tags":["café"]}'),
    ],
)
def test_another_encoding_must_be_named_and_is_kept(tmp_path, name, content, encoding):
    path = table(tmp_path, content.encode(encoding), name)
    with pytest.raises(TagfixError, match=f"{name}.*--encoding"):
        read(tmp_path)
    export_in_place(tmp_path, {"x/a.jpg": Edit(rename={"café": "thé"})}, encoding=encoding)
    assert path.read_bytes() == content.replace("café", "thé").encode(encoding)


def test_a_byte_order_mark_is_kept_and_never_garbled(tmp_path):
    path = table(tmp_path, "\ufeffimage,tags\nx/a.jpg,café\n")
    export_in_place(path, {"x/a.jpg": Edit(add=("猫",))})
    assert path.read_bytes() == '\ufeffimage,tags\nx/a.jpg,"café, 猫"\n'.encode()
    for encoding in ("cp1252", "no-such", "hex"):
        with pytest.raises(TagfixError, match="--encoding"):
            read(path, encoding=encoding)


def test_the_locale_changes_nothing(tmp_path):
    path = table(tmp_path, "image,tags\nx/a.jpg,café\n")
    script = "import sys, pathlib, tagfix.formats as f\n"
    script += "print(ascii(f.read_table(pathlib.Path(sys.argv[1]), [])))"
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert rb"'caf\xe9'" in subprocess.check_output([sys.executable, "-c", script, path], env=ascii_only)


def test_a_wide_table_takes_its_marks_however_they_are_spelled(tmp_path):
    path = table(tmp_path, "image;dog;hot dog;cat\nx/a.jpg;1,00;1.00E+00;-1\nx/b.jpg;0,00;;Yes\n")
    assert tags_of(read(path)) == EXPECTED


def test_a_long_table_keeps_an_image_and_its_text_when_its_rows_go(tmp_path):
    path = table(tmp_path, "image,tag,text,by\nx/a.jpg,dog,Hi,Ann\nx/a.jpg,sea,,Bo\nx/b.jpg,cat,,Cy\n")
    export_in_place(path, {"x/a.jpg": Edit(remove=("dog", "sea")), "x/b.jpg": Edit(add=("owl",))})
    assert path.read_text() == "image,tag,text,by\nx/a.jpg,,Hi,Ann\nx/b.jpg,cat,,Cy\nx/b.jpg,owl,,\n"


def test_a_wide_table_renames_a_column_and_gains_one(tmp_path):
    path = table(tmp_path, "filename, dog, cat\nx/a.jpg, 1, 0\nx/b.jpg, 0, 1\n")
    export_in_place(path, {"x/a.jpg": Edit(add=("owl",), rename={"dog": "hound"})})
    assert path.read_text() == "filename, hound, cat, owl\nx/a.jpg, 1, 0, 1\nx/b.jpg, 0, 1, 0\n"


def test_counts_in_a_wide_table_are_no_tags(tmp_path):
    collection = read(table(tmp_path, "image,dog,people\nx/a.jpg,1,1\nx/b.jpg,0,0\nx/c.jpg,0,3\n"))
    assert tags_of(collection)["x/a.jpg"] == ["dog"] and "people" in messages(collection)


def test_the_text_and_album_columns_are_read(tmp_path):
    path = table(tmp_path, "image,tags,Caption,Trip\nx/a.jpg,dog,A dog,Rome\n")
    assert read(path, album_column="trip").items[0][2:4] == ("A dog", "Rome")


def test_pandas_reads_what_is_written_and_text_stays_text(tmp_path):
    path = table(tmp_path, 'image,tags,text\nx/a.jpg,=1+1,"@say ""hi"",\nthen go"\nx/b.jpg,007,#N/A\n')
    for name, reader in (
        ("o.xlsx", pd.read_excel),
        ("o.tsv", lambda *a, **k: pd.read_csv(*a, sep="\t", **k)),
    ):
        export_copy(path, tmp_path / name)
        rows = reader(tmp_path / name, dtype=str, keep_default_na=False).to_numpy().tolist()
        assert rows == [["x/a.jpg", "=1+1", '@say "hi",\nthen go'], ["x/b.jpg", "007", "#N/A"]]
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "o.xlsx").active for cell in row} == {
        "s"
    }


def test_an_edit_keeps_the_rest_of_a_workbook(tmp_path):
    rows = [["image", "tag", "stars"], ["x/a.jpg", "dog", 4], ["x/b.jpg", "cat", "=C2+1"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(Notes=[["Read me"]], Tags=rows)))
    sheet, chart = book["Tags"], BarChart()
    chart.add_data(Reference(sheet, min_col=3, min_row=2, max_row=3))
    sheet.add_chart(chart)
    sheet.add_table(Table(displayName="Photos", ref="A1:C3"))
    sheet["B2"].font = Font(bold=True)
    book.save(path := tmp_path / "t.xlsx")
    before = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    export_in_place(path, {"x/a.jpg": Edit(add=("owl",), rename={"dog": "=1+1"})})
    after = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {"xl/worksheets/sheet2.xml", "xl/tables/table1.xml"}
    sheet = openpyxl.load_workbook(path)["Tags"]
    assert (sheet["B2"].value, sheet["B2"].data_type, sheet["B2"].font.bold) == ("=1+1", "s", True)
    assert (sheet["C3"].value, sheet["B4"].value, sheet.tables["Photos"].ref) == ("=C2+1", "owl", "A1:C4")


def test_two_sheets_of_tags_are_a_choice(tmp_path):
    path = table(
        tmp_path,
        workbook(A=[["image", "tags"], ["x/a.jpg", 7]], B=[["image", "tags"], ["x/b.jpg", 8]]),
        "t.xlsx",
    )
    with pytest.raises(ChoiceNeeded, match="--sheet"):
        read(path)
    assert tags_of(read(path, sheet="b")) == {"x/b.jpg": ["8"]}


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("v.csv", "image,tag,present,Reviewer\na.jpg,dog,yes,Ann\n", 2),
        (
            "v.csv",
            "\ufeffsep=;\r\nVerdicts\r\n;;\r\n Image ;TAG;Present;reviewer;\r\n\r\na.jpg ; dog;yes;Ann;\r\n",
            6,
        ),
        (
            "v.xlsx",
            workbook(
                V=[["Verdicts"], ["Image", "Tag", "Present", "Reviewer"], ["a.jpg", "dog ", "yes", "Ann"]]
            ),
            3,
        ),
    ],
    ids=["clean", "saved by Excel", "workbook"],
)
def test_a_verdict_file_gets_the_same_tolerance(tmp_path, name, content, line):
    rows = read_table(table(tmp_path, content, name), ["image", "tag", "present"])
    assert rows == [(line, {"image": "a.jpg", "tag": "dog", "present": "yes", "reviewer": "Ann"})]


def test_a_verdict_file_without_a_column_is_refused(tmp_path):
    with pytest.raises(TagfixError, match="has no column 'present'"):
        read_table(table(tmp_path, "image,tag\na.jpg,dog\n"), ["image", "tag", "present"])


def test_a_table_without_a_header_still_opens_once_it_has_no_tags(tmp_path):
    lay_out(tmp_path, {"tags.csv": "a.jpg,\nb.jpg,\n"}, ["a.jpg", "b.jpg"])
    assert tags_of(read(tmp_path / "tags.csv")) == {"a.jpg": [], "b.jpg": []}
