"""The example notebook runs. Its cells run in this process, since a kernel would take longer to start."""

import ast
import json
from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[2] / "examples" / "data-frame.ipynb"


def test_the_example_shows_pictures_and_mends_most_labels():
    pytest.importorskip("pandas")
    names, shown = {}, []
    for cell in json.loads(NOTEBOOK.read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            code = ast.parse("".join(cell["source"]))
            last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
            exec(compile(code, NOTEBOOK.name, "exec"), names)
            shown += [eval(ast.unparse(last), names)] if last else []
    suggestions, why, status, counts = shown
    assert all("<img" in each._repr_html_() for each in (suggestions, why))
    assert "Next:" in status._repr_html_()
    assert counts["wrong after"] <= counts["wrong before"] / 2 == 10
