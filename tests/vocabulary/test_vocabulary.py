import numpy as np
import pytest

from sample_collection import make_sample

TAGS = {"a.png": ["dog", "colour", "d40"], "b.png": ["dog", "color"], "c.png": ["color", "cat"]}
LIGHTROOM = "[Things]\n\tanimals\n\t\tcat\n\t\tdog\n\t\t\t{hound}\n\t\tfish\ncolor\n"


def counts(project):
    return {tag.name: tag.count for tag in project.tags()}


def test_many_tags_change_in_one_step(opened):
    vocabulary = (project := opened(TAGS)).vocabulary
    vocabulary.move(["cat", "dog"], "animals")
    assert vocabulary.parents() == {"cat": ["animals"], "dog": ["animals"]}
    assert vocabulary.rare(2) == ["cat", "colour", "d40"]
    vocabulary.merge_pairs([("colour", "color"), ("cat", "dog")])
    vocabulary.delete(["d40", "animals"])
    assert (counts(project), len(project.history.steps())) == ({"color": 3, "dog": 3}, 3)


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_keyword_list_comes_in_and_goes_out(opened, tmp_path, saved):
    vocabulary = opened(TAGS).vocabulary
    (tmp_path / "list.txt").write_bytes(saved(LIGHTROOM))
    assert vocabulary.unlisted() is None
    vocabulary.import_list(tmp_path / "list.txt")
    assert vocabulary.unlisted() == ["colour", "d40"]
    vocabulary.delete(vocabulary.unlisted())
    assert vocabulary.export_list() == "color\n" + LIGHTROOM.removesuffix("color\n")
    assert vocabulary.export_list(indented=False).split() == ["animals", "cat", "color", "dog", "fish"]


def test_synonyms_are_proposed_until_they_are_kept_apart(opened):
    project = opened(TAGS)
    assert [(pair.tag, pair.into) for pair in project.synonyms()] == [("colour", "color")]
    project.vocabulary.keep_apart([("color", "colour")])
    assert not project.synonyms()


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """`fish` has two spellings, `trees` looks nothing like `tree`, and nothing shows `d40`."""
    sample, random = make_sample(tmp_path_factory.mktemp("learned"), count=400), np.random.default_rng(1)

    def respelled(tag):
        return {"fish": str(random.choice(["gold fish", "gold_fish"])), "bird": "trees"}.get(tag, tag)

    sample.save(
        {
            name: [*map(respelled, own), *["d40"] * (random.random() < 0.3)]
            for name, own in sample.given.items()
        }
    )
    with sample.open() as project:
        sample.learn(project)
        yield project


def test_the_pictures_tell_a_plural_from_a_synonym(learned):
    assert [{pair.tag, pair.into} for pair in learned.synonyms()] == [{"gold fish", "gold_fish"}]


def test_a_tag_that_no_view_can_see_is_named_and_never_asked_about(learned):
    assert learned.vocabulary.invisible() == ["d40"]
    assert "d40" not in learned.suggestions(order="informative").tag_counts()
