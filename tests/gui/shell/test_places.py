from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication

from tagfix_app.gui.review.by_tag_page import ByTagPage
from tagfix_app.gui.shell.commands import PLACES


def test_the_first_page_leads_on_and_the_places_count_what_waits(start, sample):
    user = start().open(sample.folder)
    bar, step, waiting = user.workspace.bar, user.page.next_step, len(user.project.suggestions())
    user.until(lambda: step.command and bar.places["Review"].count.text() == str(waiting))
    assert step.button.hasFocus()
    assert step.reason.text() == user.project.status().reason
    user.click(bar.places["Review"])
    assert [name for name, entry in bar.pages.items() if entry.isVisible()] == [
        p.name for p in PLACES["Review"]
    ]
    user.click(bar.pages["by_tag"])
    user.press("A")
    user.until(lambda: bar.pages["by_tag"].count.text() == str(waiting - 1))
    user.click(bar.places["Start"])
    user.click(bar.places["Review"])
    assert isinstance(user.page, ByTagPage)


def test_closing_says_when_changes_are_not_yet_exported(user):
    user.press("A", "A", "Ctrl+W")
    assert "changes to 2 images" in user.dialog.text.text()
    user.press("Esc")
    QApplication.sendEvent(user.window.windowHandle(), QCloseEvent())  # As the title bar does.
    user.settle()
    user.click(user.button("Export…"))
    user.until(lambda: user.dialog.plan)
    user.press("Return")
    user.until(lambda: not user.dialog)
    user.press("Ctrl+W")
    assert (user.dialog, user.workspace) == (None, None)
