import pytest

from tagfix import Settings
from tagfix.model import Assumption
from tagfix_app.gui.wording import use_siglip


def test_an_assumption_is_shown_and_overruled(user):
    user.menu("advanced")
    box = user.page.assumptions.choices["unlooked"]
    assert box.currentText().startswith("Assumed: Untagged images were looked at")
    user.tab_to(box)
    user.press("Down", "Ctrl+L")
    user.until(lambda: user.session.iteration > 1)
    assert Assumption("unlooked", True, "user", "you set it") in user.project.assumptions()


@pytest.mark.parametrize("missing", [0, 1_500_000_000])
def test_a_download_is_announced_only_for_a_model_that_is_not_there(monkeypatch, missing):
    monkeypatch.setattr("tagfix.encoders.costs.missing_bytes", lambda *_: missing)
    assert ("download" in use_siglip(Settings())) == bool(missing)
