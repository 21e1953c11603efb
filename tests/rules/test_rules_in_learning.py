import numpy as np
import pytest

import tagfix


@pytest.fixture
def learn(tmp_path):
    """Image 0 is no dog. It was given `dog` all the same."""

    def learned(parent_share):
        random = np.random.default_rng(0)
        kinds = [number % 4 for number in range(600)]
        features = random.normal(size=(4, 16))[kinds] + random.normal(size=(600, 16))
        names = [f"{number}.jpg" for number in range(600)]
        np.savez(tmp_path / "features.npz", ids=names, features=features)
        rows = ["image,tags"]
        for name, kind in zip(names, kinds, strict=True):
            tags = [("car", "dog", "cat", "tree")[kind], "photo"]
            tags += ["animals"] * (kind == 2 or (kind == 1 and random.random() < parent_share))
            tags += ["dog"] * (name == "0.jpg")
            rows.append(f'{name},"{", ".join(tags)}"')
        (tmp_path / "tags.csv").write_text("\n".join(rows))
        project = tagfix.open(tmp_path / "tags.csv")
        project.rules.add([tagfix.Rule("dog", "implies", "animals")])
        project.run(1, views={"image": tmp_path / "features.npz"})
        return project

    return learned


@pytest.mark.parametrize("parent_share", [0, 0.9])
def test_a_rule_brings_the_parent_to_the_true_children_and_removes_none_of_them(learn, parent_share):
    with learn(parent_share) as project:
        lacking = set(project.images(where="dog -animals").paths()) - {"0.jpg"}
        offered = {each.image for each in project.suggestions(tag="animals", action="add")}
        assert len(lacking & offered) > 0.9 * len(lacking)
        assert "0.jpg" not in offered
        assert len(project.suggestions(tag="dog", action="remove")) < 5


def test_why_shows_the_views_of_a_pair_that_only_a_rule_has_raised(learn):
    with learn(0) as project:
        for each in project.suggestions(tag="animals", action="add", limit=20):
            why = project.inspector.explain(each.image, "animals")
            assert why.views["image"] < 0.5 < why.presence
