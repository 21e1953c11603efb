import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from tagfix.methods.mss2k.tag_neighbours import nearest_by_tags


@pytest.mark.parametrize(("tags", "density"), [(1, 0.5), (5, 0.3), (64, 0.05), (200, 0.01), (130, 0.5)])
@pytest.mark.parametrize("count", [1, 2, 4, 9])
def test_the_search_is_exact(tags, density, count):
    given = np.random.default_rng(tags).random((80, tags)) < density
    found, distances = nearest_by_tags(sparse.csr_array(given), count, seed=1, without=0)
    exact = cdist(given[:, 1:], given[:, 1:])
    assert np.array_equal(found[:, 0], np.arange(80))
    assert all(len(set(row)) == count for row in found)
    np.testing.assert_allclose(distances, np.sort(exact)[:, :count], rtol=1e-6)
    np.testing.assert_allclose(distances, np.take_along_axis(exact, found, 1), rtol=1e-6)


@pytest.mark.parametrize("tagged", [False, True])
def test_ties_favour_no_place_in_the_file(tagged):
    given = sparse.csr_array(np.full((2000, 2), tagged))
    found = nearest_by_tags(given, 4, seed=0)[0][:, 1:]
    assert abs(found.mean() - 1000) < 40
    assert abs(np.corrcoef(found[:, 0], np.arange(2000))[0, 1]) < 0.1
    assert np.bincount(found.ravel()).max() < 15
    assert np.array_equal(found, nearest_by_tags(given, 4, seed=0)[0][:, 1:])
    assert not np.array_equal(found, nearest_by_tags(given, 4, seed=1)[0][:, 1:])


def test_fewer_images_than_neighbours():
    found, _ = nearest_by_tags(sparse.csr_array(np.eye(2, dtype=bool)), 4)
    assert found.tolist() == [[0, 1], [1, 0]]
