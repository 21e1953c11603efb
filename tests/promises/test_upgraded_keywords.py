import re
import shutil

import tagfix
from promises.released import RELEASED


def test_edits_of_keywords_that_never_reached_the_files_do_so_now(tmp_path):
    """In 1.1: Italy became Italia and Rome became Roma, then an export, then a decomposed Cão became Dog."""
    folder = shutil.copytree(RELEASED / "format-2-keywords", tmp_path / "photos")
    (folder / "tagfix").rename(folder / ".tagfix")

    def exported(project):
        project.export(in_place=True)
        assert not project.export(in_place=True, dry_run=True).changes
        return [re.findall(r">([^<>]+\|[^<>]+)<", f.read_text("utf-8")) for f in sorted(folder.glob("*.xmp"))]

    with tagfix.open(folder) as project:
        assert exported(project) == [["Places|Italia|Roma"], ["Places|Italia"], ["Pets|Dog", "Places|Spain"]]
        assert project.image("c.png").tags == ("Dog", "Spain")
        while project.history.undo():
            pass
        assert exported(project) == [["Places|Italy|Rome"], ["Places|Italy"], ["Pets|Cão", "Places|Spain"]]
