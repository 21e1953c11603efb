import numpy as np
import pytest
from scipy import sparse

from colabeling_samples import make_truth
from tagfix.methods.colabeling.advice import advise
from tagfix.settings import Settings

FOLDERS = np.arange(600) // 20
ORDINARY = make_truth()
FEW = ORDINARY & (np.arange(600) % 30 == 0)[:, None]
BY_FOLDER = FOLDERS[:, None] % 3 == np.arange(3)


@pytest.mark.parametrize(
    ("given", "method", "words"),
    [
        (FEW, "mitl", "Few of"),
        (BY_FOLDER, "mitl", "--bags folder"),
        (BY_FOLDER, "co-labeling", "--bags folder"),
    ],
)
def test_the_two_cases_are_recognised(given, method, words):
    assert words in advise(sparse.csr_array(given), FOLDERS, Settings(method=method))


@pytest.mark.parametrize(
    ("given", "folders", "settings"),
    [
        (ORDINARY, FOLDERS, {}),
        (ORDINARY, np.arange(600), {}),
        (ORDINARY & False, FOLDERS, {}),
        (ORDINARY | True, FOLDERS * 0, {}),
        (ORDINARY[:0], FOLDERS[:0], {}),
        (FEW, FOLDERS, {"method": "co-labeling"}),
        (BY_FOLDER, FOLDERS, {"method": "co-labeling", "bags": "folder"}),
    ],
)
def test_it_is_silent_on_other_collections_and_once_followed(given, folders, settings):
    assert advise(sparse.csr_array(given), folders, Settings(**settings)) is None
