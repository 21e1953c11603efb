import numpy as np
import pytest

from colabeling_samples import make_truth, make_views
from tagfix.errors import TagfixError
from tagfix.methods.colabeling import two_groups as split
from tagfix.methods.colabeling.two_groups import split_in_two
from tagfix.model.contract import View

pytestmark = pytest.mark.filterwarnings("error")


def two_groups(share):
    second = make_truth(400, [share])
    return make_views(np.hstack([~second, second])), second[:, 0]


@pytest.mark.parametrize(("share", "told"), [(0.2, None), (0.2, 0.2), (0.8, 0.8)])
def test_uneven_groups_are_found_and_the_share_names_the_second(share, told):
    views, second = two_groups(share)
    rows = np.arange(100, 400)
    found = split_in_two(views, rows, 0, told)
    assert ((found.presence[:, 0] > 0.5) == second[rows]).mean() > 0.93
    assert np.array_equal(np.isnan(found.view_presence["text"][:, 0]), ~views["text"].present[rows])


def test_rows_beyond_the_sample_are_classified(monkeypatch):
    monkeypatch.setattr(split, "MOST_ROWS", 100)
    views, second = two_groups(0.5)
    found = split_in_two(views, np.arange(400), 0).presence[:, 0] > 0.5
    assert abs((found == second).mean() - 0.5) > 0.43


def test_text_alone_will_do():
    views, second = two_groups(0.5)
    has = views["text"].present
    found = split_in_two({"text": views["text"]}, np.arange(400), 0).presence[:, 0]
    assert np.array_equal(np.isnan(found), ~has)
    assert abs(((found > 0.5) == second)[has].mean() - 0.5) > 0.3


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("share", [None, 0.01, 0.5, 0.99])
@pytest.mark.parametrize("images", [2, 3, 4, 9])
def test_a_handful_of_images_even_identical_ones_gives_valid_chances(images, share, noise):
    views = make_views(np.zeros((images, 1), bool), noise=noise)
    chances = split_in_two(views, np.arange(images), 0, share).presence
    assert ((chances >= 0) & (chances <= 1)).all()


def test_images_without_features_are_refused():
    with pytest.raises(TagfixError, match="two images or more"):
        split_in_two({"image": View(np.zeros((5, 3)), np.zeros(5, bool))}, np.arange(5), 0)
