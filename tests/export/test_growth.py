import json
import sys
from itertools import count

import tagfix


def lines_run_by_an_export(folder, images):
    folder.mkdir()
    rows = ({"file_name": f"{n}.jpg", "tags": ["dog", f"a{n}", f"b{n}"]} for n in range(images))
    (folder / "metadata.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    lines, tracer = count(), sys.gettrace()

    def trace(*_):
        next(lines)
        return trace

    with tagfix.open(folder, jobs=1) as project:
        project.vocabulary.delete(project.vocabulary.rare(under=2))
        sys.settrace(trace)
        try:
            assert len(project.export(in_place=True).changes) == 2 * images
        finally:
            sys.settrace(tracer)
    return next(lines)


def test_an_export_after_dropping_rare_tags_grows_in_step_with_them(tmp_path):
    lines_run_by_an_export(tmp_path / "imports", 5)
    small, large = (lines_run_by_an_export(tmp_path / str(images), images) for images in (100, 400))
    assert large < 4.2 * small
