from tagfix.model import Assumption


def test_an_assumption_is_shown_and_overruled(user):
    user.menu("advanced")
    box = user.page.assumptions.choices["unlooked"]
    assert box.currentText().startswith("Assumed: Untagged images were looked at")
    user.tab_to(box)
    user.press("Down", "Ctrl+L")
    user.until(lambda: user.session.iteration > 1)
    assert Assumption("unlooked", True, "user", "you set it") in user.project.assumptions()
