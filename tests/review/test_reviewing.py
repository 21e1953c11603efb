import pytest

import tagfix
from sample_collection import make_sample, pairs
from tagfix import Verdict


def tags_now(project):
    return {image.path: list(image.tags) for image in project.images()}


def test_undo_and_redo_work_across_restarts_and_a_batch_is_one_step(sample, project):
    project.review([Verdict(name, "new", "yes") for name in list(sample.given)[:5]])
    project.vocabulary.rename("dog", "hound")
    after = tags_now(project)
    project.close()
    with sample.open() as project:
        assert project.history.undo().label == "Rename dog to hound"
        assert len(project.history.undo().verdicts) == 5
        assert project.history.undo() is None
        assert tags_now(project) == sample.given
    with sample.open() as project:
        project.history.redo()
        project.history.redo()
        assert tags_now(project) == after


def test_undo_brings_back_the_earlier_verdict_and_a_new_step_ends_redo(sample, project):
    image = sample.lacking("dog")
    project.review([Verdict(image, "dog", "yes")])
    project.review([Verdict(image, "dog", "no")])
    project.history.undo()
    assert "dog" in project.image(image).tags
    project.review([Verdict(image, "cat", "unsure")])
    assert project.history.redo() is None


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("nobody.png,dog,yes", "no image 'nobody.png'"),
        ("a/000.png,dog,perhaps", "no answer 'perhaps'"),
        ("a/000.png,dgo,no", "did you mean 'dog'"),
        ("a/000.png,,yes", "cannot be a tag"),
    ],
)
def test_a_verdict_file_is_taken_whole_or_not_at_all(project, tmp_path, row, cause):
    (tmp_path / "v.csv").write_text(f"image,tag,present\na/002.png,cat,yes\n{row}\n")
    with pytest.raises(tagfix.TagfixError, match=rf"v\.csv, line 3: .*{cause}"):
        project.review_files(tmp_path / "v.csv")
    assert not project.history.verdicts()


def test_a_verdict_file_as_a_spreadsheet_saves_it(project, tmp_path):
    text = "My review;;\r\n Image ;TAG;Present\r\n;;\r\n.\\A\\002.PNG ; cat ;Yes \r\n"
    (tmp_path / "v.csv").write_bytes(text.encode("utf-8-sig"))
    project.review_files(tmp_path / "v.csv")
    assert [(v.image, v.tag, v.present) for v in project.history.verdicts()] == [("a/002.png", "cat", "yes")]


def test_a_verdict_finds_its_tag_however_the_accents_are_spelled(sample, tmp_path):
    sample.save(sample.given | {"a/000.png": ["caf\u00e9 "]})
    (tmp_path / "v.csv").write_text("image,tag,present\na/002.png,cafe\u0301,yes\n", "utf-8")
    with sample.open() as project:
        assert project.review_files(tmp_path / "v.csv").new_tags == []
        assert "caf\u00e9" in project.image("a/002.png").tags


def test_verdicts_travel_to_a_colleague_as_text_and_only_once(sample, project, tmp_path):
    project.review([Verdict("a/000.png", "=1+1", "yes"), Verdict("a/002.png", "dog", "unsure", "bulk")])
    (tmp_path / "v.csv").write_text(text := project.history.verdicts_csv())
    assert ",'=1+1," in text
    with make_sample(tmp_path / "copy").open() as colleague:
        assert colleague.review_files(tmp_path / "v.csv").new_tags == ["=1+1"]
        assert list(colleague.history.verdicts()) == list(project.history.verdicts())
        assert colleague.review_files(tmp_path / "v.csv").recorded == 0


def test_a_rename_keeps_the_place_the_verdicts_and_the_suggestions(sample, learned):
    learned.review([Verdict(sample.lacking("cat"), "cat", "yes")])
    before = [(s.image, s.probability) for s in learned.suggestions(tag="cat")]
    learned.vocabulary.rename("cat", "zebra")
    assert [(s.image, s.probability) for s in learned.suggestions(tag="zebra")] == before
    assert {tag.name: tag.status for tag in learned.tags()}["zebra"] == "learned"
    learned.export(in_place=True)
    expected = {name: [tag.replace("cat", "zebra") for tag in own] for name, own in sample.given.items()}
    expected[sample.lacking("cat")].append("zebra")
    assert sample.on_disk() == expected
    assert learned.run(1)[0].step == 2


def test_of_opposite_verdicts_on_merged_tags_yes_stands(project):
    project.review([Verdict("a/000.png", "cat", "yes"), Verdict("a/000.png", "dog", "no")])
    project.vocabulary.merge(["cat", "dog"], "pet")
    assert [(v.tag, v.present) for v in project.history.verdicts()] == [("pet", "yes")]


def test_a_no_on_one_merged_tag_does_not_remove_the_other(sample, project):
    image = sample.holding("dog", other="cat")
    project.review([Verdict(image, "cat", "no")])
    project.vocabulary.merge(["cat"], "dog")
    assert "dog" in project.image(image).tags


def test_an_edit_can_be_limited_to_a_filter(sample, project):
    project.vocabulary.delete("dog", [image.path for image in project.images(folder="a")])
    gone = pairs(sample.given) - pairs(tags_now(project))
    assert gone == {
        (name, tag) for name, tag in pairs(sample.given) if tag == "dog" and name.startswith("a/")
    }


def test_a_tag_left_out_is_kept_but_not_learned(sample, learned):
    learned.vocabulary.leave_out("dog")
    assert not learned.suggestions(tag="dog")
    assert learned.run(1)[0].given == sum(tag != "dog" for _, tag in pairs(sample.given))
    assert not learned.export(in_place=True).changes
    learned.vocabulary.leave_out("dog", False)
    learned.run(1)
    assert learned.suggestions(tag="dog")


def test_spelling_variants_are_offered_and_not_merged(sample):
    odd = ["Dog", "dog ", "dogs", "hot_dog", "hot dog", "^_^", "^^", "glass", "glas"]
    sample.save(sample.given | {"a/000.png": odd})
    with sample.open() as project:
        assert project.vocabulary.spelling_variants() == [
            ("dog", "Dog", "dogs"),
            ("hot dog", "hot_dog"),
        ]
        assert list(project.image("a/000.png").tags) == [tag.strip() for tag in odd]


def test_a_split_separates_two_meanings_and_can_be_named(sample):
    either = {name: own & {"cat", "fish"} for name, own in sample.truth.items() if own <= {"cat", "fish"}}
    either = {name: own.pop() for name, own in either.items() if len(own) == 1}
    sample.save({name: ["animal"] if name in either else [] for name in sample.given})
    with sample.open() as project:
        groups = project.split("animal", views={"image": sample.features}).groups
        assert sorted(len({either[member.image] for member in group}) for group in groups) == [1, 1]
        project.vocabulary.divide("animal", {either[g[0].image]: [m.image for m in g] for g in groups})
        assert pairs(tags_now(project)) == set(either.items())
