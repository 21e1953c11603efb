"""From an untagged folder to cards with marks."""

import numpy as np
import pytest
from PySide6.QtGui import QImage

from painted_things import paint, see_colours


def yellow_and_red(widget):
    """How many pixels are the mark's, and how many a dog's."""
    picture = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    blue, green, red, _ = np.array(picture.bits()).reshape(-1, 4).T
    return ((red == 255) & (green == 225) & (blue == 60)).sum(), (
        (red > 250) & (green < 5) & (blue < 5)
    ).sum()


def test_an_untagged_folder_is_tagged_and_its_cards_are_marked(start, tmp_path, monkeypatch):
    see_colours(tmp_path, monkeypatch)
    truth = paint(tmp_path / "untagged", 30)
    user = start().open(tmp_path / "untagged")
    user.session.chosen_settings["image_views"] = ("classic",)
    user.click(user.button("Tag this folder for me"))
    user.until(lambda: user.dialog.rows.count)
    assert (
        user.dialog.rows.describe(0) == "dog, seen on 10 images"
        and not user.dialog.confirm_button.isEnabled()
    )
    user.press("Space")
    user.tab_to(user.dialog.others)
    user.type("boat")
    user.press("Return")
    user.until_idle()
    assert list(user.session.tags) == ["boat", "dog"] and "dog" in truth[user.page.pair().image]

    grid, why = user.page.grid, user.workspace.why
    user.until(lambda: yellow_and_red(grid)[0] and why.picture.isVisible())
    assert why.picture.mark[:2] == pytest.approx(truth[user.page.pair().image]["dog"], abs=0.05)
    _, dogs = yellow_and_red(grid)
    user.press("Z")
    user.until(lambda: yellow_and_red(grid)[1] > 4 * dogs)
    user.press("Space")
    user.until(lambda: yellow_and_red(grid.preview)[0] and grid.preview.zoom > 2)
    user.press("Z")
    user.until(lambda: grid.preview.zoom == 1)
