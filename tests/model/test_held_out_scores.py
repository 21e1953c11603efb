import numpy as np
import pytest
from scipy import sparse

from model.synthetic import make_world
from tagfix.model.contract import Labels
from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.prepared import Prepared
from tagfix.model.mitl.scores.kinds import ScoreId
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


@pytest.mark.parametrize("view", ["image", "text"])
@pytest.mark.parametrize("row", [3, 61], ids=["tagged", "only reviewed"])
def test_an_image_s_own_answer_does_not_move_its_scores(view, row):
    world = make_world(images=120, tags=8, text=True)
    world.given[50:] = False
    assert world.views[view].present[row]
    work = Workers(1), Progress()
    prepared = Prepared(world.views, 120, Settings(), (), *work)
    scores = []
    for answer in (False, True):
        world.truth[row, 0] = answer
        verdicts = world.verdicts(np.array([row, 70, 71, 72] if row > 50 else [row]), 0)
        content, _ = prepared.regress(
            Tagging.of(Labels(sparse.csr_array(world.given), verdicts), prepared.twins, {}), None, *work
        )
        scores.append(content.score(slice(0, 120)).scores)
    for kind in ("sharp", "smooth"):
        moved = np.abs(scores[1][ScoreId(view, kind)] - scores[0][ScoreId(view, kind)])[:, 0]
        assert moved[row] < 1e-4
        assert np.nanmax(moved) > 0.02
