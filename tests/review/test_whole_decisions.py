"""A change of class is made whole or not at all, and late answers follow what happened to their tag."""

import pytest

from tagfix import Verdict


def tags_now(project):
    return {image.path: image.tags for image in project.images()}


@pytest.fixture
def misfiled(sample):
    """Each image has one class, and some cats are filed as dogs."""
    true = {image: min(own) for image, own in sample.truth.items() if len(own) == 1}
    wrong = [image for image, tag in true.items() if tag == "cat"][:3]
    sample.save({image: ["dog" if image in wrong else tag] for image, tag in true.items()})
    with sample.open() as project:
        sample.learn(project)
        yield project, wrong


def test_no_threshold_leaves_half_a_change_of_class(sample, misfiled, tmp_path):
    project, wrong = misfiled
    chances = sorted({each.probability for each in project.suggestions(min_probability=0.02)})
    for number, threshold in enumerate([*chances[:4], 0.5, *chances[-4:]]):
        project.export(out := tmp_path / f"{number}.jsonl", accept_above=threshold)
        assert {len(tags) for tags in sample.on_disk(out).values()} == {1}
        assert threshold != 0.5 or all(sample.on_disk(out)[image] == ["cat"] for image in wrong)


def test_an_accepted_class_replaces_the_old_one_and_a_removal_alone_is_left_out(misfiled):
    project, wrong = misfiled
    before = tags_now(project)
    review = project.review(each.accepted("bulk") for each in project.suggestions(tag="dog", action="remove"))
    assert tags_now(project) == before and "one class" in review.notes[0]
    project.review(each.accepted("bulk") for each in project.suggestions(tag="cat", action="add"))
    assert tags_now(project) == before | dict.fromkeys(wrong, ("cat",))


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("renames", [[("cat", "lynx")], [("cat", "x"), ("dog", "cat"), ("x", "dog")]])
def test_answers_to_an_audit_follow_a_rename_since_the_draw(project, tmp_path, renames, from_file):
    questions = [(each.image, each.tag) for each in project.start_audit(30, tag="cat", seed=1).questions]
    for old, new in renames:
        project.vocabulary.rename(old, new)
    before = tags_now(project)
    if from_file:
        rows = "".join(f"{image},{tag},yes\n" for image, tag in questions)
        (tmp_path / "v.csv").write_text("image,tag,present\n" + rows)
        project.review_files(tmp_path / "v.csv")
    else:
        project.review(Verdict(image, tag, "yes") for image, tag in questions)
    gained = {tag for image, tags in tags_now(project).items() for tag in tags if tag not in before[image]}
    assert gained == {renames[-1][1]} and all(each.answer for each in project.audits()[-1].questions)


def test_a_table_of_verdicts_brings_back_no_renamed_or_deleted_tag(sample, project, tmp_path):
    image = next(name for name, tags in sample.given.items() if not tags)
    project.vocabulary.rename("cat", "lynx")
    project.vocabulary.delete("dog")
    (tmp_path / "v.csv").write_text(f"image,tag,present\n{image},cat,yes\n{image},dog,yes\n")
    assert len(project.review_files(tmp_path / "v.csv").notes) == 2
    assert tags_now(project)[image] == ("lynx",)
