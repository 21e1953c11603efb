from cli.printed import table
from sample_collection import pairs


def test_the_whole_path_changes_exactly_the_verdicts(sample, learned, tagfix_says, tmp_path):
    rows = table(tagfix_says("suggestions", learned, "--limit", 4))
    assert list(rows[0])[:5] == ["image", "tag", "action", "probability", "p_image"]
    answers = [f"{r['image']},{r['tag']},{'yes' if r['action'] == 'add' else 'no'}\n" for r in rows]
    (tmp_path / "v.csv").write_text("image,tag,present\n" + "".join(answers))
    assert "4 verdicts" in tagfix_says("review", learned, tmp_path / "v.csv")
    tagfix_says("run", learned, "--iterations", 1)
    assert len(table(tagfix_says("verdicts", learned))) == 4
    assert rows[0]["image"] in tagfix_says("export", learned, "--in-place", "--dry-run")
    tagfix_says("export", learned, "--in-place", "--changes", tmp_path / "lists/changes.csv")
    assert pairs(sample.on_disk()) ^ pairs(sample.given) == {(row["image"], row["tag"]) for row in rows}
    assert len(table((tmp_path / "lists/changes.csv").read_text("utf-8-sig"))) == 4
    tagfix_says("restore", learned)
    assert sample.on_disk() == sample.given
