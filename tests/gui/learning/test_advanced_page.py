import pytest

from sample_collection import TAGS, make_sample
from tagfix import Settings
from tagfix.model import Assumption
from tagfix_app.gui.wording import percent, use_siglip


def test_an_assumption_is_shown_and_overruled(user):
    user.menu("advanced")
    box = user.page.assumptions.choices["unlooked"]
    assert box.currentText().startswith("Assumed: Untagged images were looked at")
    user.tab_to(box)
    user.press("Down", "Ctrl+L")
    user.until(lambda: user.session.iteration > 1)
    assert Assumption("unlooked", True, "user", "you set it") in user.project.assumptions()


def test_a_new_project_shows_the_encoders_that_it_will_get_and_can_decline_one(start, tmp_path):
    user = start().open(make_sample(tmp_path / "fresh", count=20).folder)
    user.menu("advanced")
    boxes = user.page.form.image_views
    assert [name for name, box in boxes.items() if box.isChecked()] == ["dinov2", "siglip2"]
    assert user.session.changed_settings() == {}
    boxes["siglip2"].click()
    assert user.session.changed_settings() == {"image_views": ("dinov2",)}


@pytest.mark.parametrize("missing", [0, 1_500_000_000])
def test_a_download_is_announced_only_for_a_model_that_is_not_there(monkeypatch, missing):
    monkeypatch.setattr("tagfix.encoders.costs.missing_bytes", lambda *_: missing)
    assert ("download" in use_siglip(Settings())) == bool(missing)


def test_a_users_scores_become_a_view_and_a_term_of_why(user, sample, tmp_path, file_dialogs):
    rows = [
        f"{image},{tag},{0.9 if tag in own else 0.1}" for image, own in sample.truth.items() for tag in TAGS
    ]
    (tmp_path / "mine.csv").write_text("\n".join(["image,tag,score", *rows]), "utf-8")
    file_dialogs(tmp_path / "mine.csv")
    user.menu("advanced")
    user.click(user.page.form.scores.add)
    user.press("Ctrl+L")
    user.until(lambda: user.session.iteration > 1)
    user.press("Ctrl+2")
    assert "mine" in user.page.pair().views
    why = user.workspace.why
    user.until(lambda: why.explanation)
    lines = why.terms.accessibleDescription().splitlines()
    assert any(line.startswith("mine: ") for line in lines)
    assert lines[-1].endswith(percent(why.explanation.presence))
