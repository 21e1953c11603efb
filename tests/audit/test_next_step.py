import pytest

from sample_collection import TAGS
from tagfix import Verdict


@pytest.fixture
def learned(sample):
    with sample.open() as project:
        sample.learn(project)
        yield project


def finish(project, count, also=()):
    """Agrees with the model on the first images, except that they all show these tags."""
    for image in project.images()[:count]:
        present = ({*image.tags} ^ {each.tag for each in project.suggestions(image=image.path)}) | {*also}
        project.review(Verdict(image.path, tag, "yes" if tag in present else "no") for tag in TAGS)


def test_without_tags_the_first_step_is_to_name_some(opened):
    project = opened({"a.png": [], "b.png": []})
    assert project.next_step().step == "propose"
    project.vocabulary.add("cat")
    assert project.next_step().step == "learn"


def test_the_model_is_tested_on_whole_images_before_its_suggestions_are_followed(sample, learned):
    first = learned.next_step()
    assert (first.step, learned.status().next_step, learned.status().reason) == ("finish", *first[:2])
    finish(learned, 40)
    assert learned.next_step().step == "learn"
    sample.learn(learned)
    assert learned.next_step().step == "review"
    learned.review(each.accepted("bulk") for each in learned.suggestions())
    assert learned.next_step().step == "audit"


def test_errors_that_the_model_did_not_suspect_call_for_more_whole_images(sample, learned):
    finish(learned, 40, also=["tree"])
    sample.learn(learned)
    advice = learned.next_step()
    assert advice.step == "finish"
    assert "did not suspect" in advice.reason


def test_disputes_are_settled_before_the_export(sample, learned):
    finish(learned, 160)
    sample.learn(learned)
    image, time = sample.holding("cat"), "2020-01-01T00:00:00Z"
    learned.review(Verdict(image, "cat", answer, reviewer=answer, time=time) for answer in ("yes", "no"))
    assert learned.next_step().step == "disputes"
    learned.review([Verdict(image, "cat", "yes", settles=True)])
    assert learned.next_step().step in ("audit", "stop")
