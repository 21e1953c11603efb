"""An export must not break the user's next step."""

import io
import zipfile

import openpyxl
import pytest

from formats.files import export_copy, export_in_place, lay_out, read, tags_of
from formats.samples import SAMPLES, workbook
from tagfix.errors import TagfixError
from tagfix.formats import plan_in_place
from tagfix.formats.common import format as common_format
from tagfix.formats.common.edits import Edit
from tagfix.formats.tables.header import fit_of_names
from tagfix.formats.tables.workbook import read_grid
from tagfix.formats.writing import in_place

FORMULA = {"b.jpg": Edit(add=("=1+1",))}


def test_a_csv_stays_exact_and_warns_of_a_formula_which_xlsx_stores_as_text(tmp_path):
    source = SAMPLES["long"].lay_out(tmp_path / "in")
    (warning,) = export_copy(source, tmp_path / "out.csv", edits=FORMULA).warnings
    assert "'=1+1'" in warning and "xlsx" in warning and "b.jpg,=1+1" in (tmp_path / "out.csv").read_text()
    assert plan_in_place(read(source), FORMULA).warnings
    assert not plan_in_place(read(source), {"b.jpg": Edit(add=("-1", "+", "a=b"))}).warnings
    assert not export_copy(source, tmp_path / "out.xlsx", edits={"c.jpg": FORMULA["b.jpg"]}).warnings
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B4"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_workbook_with_formulas_is_marked_for_recalculation(tmp_path):
    rows = [["image", "dog", "sea"], ["a.jpg", 1, 0], ["b.jpg", 0, 1], ["Total", "=SUM(B2:B3)"]]
    made = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(Tags=rows))) as old, zipfile.ZipFile(made, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'fullCalcOnLoad="1"', b""))
    export_in_place(lay_out(tmp_path, {"t.xlsx": made.getvalue()}), {"b.jpg": Edit(add=("dog",))})
    assert b'fullCalcOnLoad="1"' in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/workbook.xml")


def test_a_formatted_cell_far_to_the_right_does_not_widen_a_row(tmp_path):
    book, out = (
        openpyxl.load_workbook(io.BytesIO(workbook(Tags=[["image", "tags"], ["a.jpg", "dog"]]))),
        io.BytesIO(),
    )
    book.active.cell(2, 16_384).number_format = "0.00"
    book.save(out)
    assert read_grid(tmp_path, out.getvalue(), fit_of_names([]), None).rows[1] == ["a.jpg", "dog"]


@pytest.mark.parametrize("name", ["kohya", "jsonl", "lightroom"])
def test_nothing_is_written_that_tagfix_would_refuse_to_read(tmp_path, monkeypatch, name):
    before = tags_of(read(SAMPLES[name].lay_out(tmp_path)))
    with pytest.raises(TagfixError, match="1,000 characters"):
        export_in_place(tmp_path, {"a.jpg": Edit(rename={"dog": "y" * 1001})})
    monkeypatch.setattr(common_format, "MAX_TAGS_PER_IMAGE", 2)
    with pytest.raises(TagfixError, match="limit of 2 tags"):
        export_in_place(tmp_path, {"a.jpg": Edit(add=("owl",))})
    for limit in ("MAX_SIDECAR_BYTES", "MAX_TAG_FILE_BYTES"):
        monkeypatch.setattr(in_place, limit, 5)
    with pytest.raises(TagfixError, match="could not read it again"):
        export_in_place(tmp_path, {"b.jpg": Edit(add=("owl",))})
    assert tags_of(read(tmp_path)) == before
