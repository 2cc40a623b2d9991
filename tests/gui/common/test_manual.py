from PySide6.QtCore import QUrl

from neural_enlarge.gui.common.manual import Manual


def test_help_opens_the_manual_and_its_links_lead_to_other_pages_headings(user):
    user.command("manual")
    manual = user.dialog(Manual)
    assert manual.page.toPlainText().startswith("The window")
    assert not manual.page.loadResource(2, QUrl("figures/window.png")).isNull()

    manual.page.anchorClicked.emit(QUrl("speed.md#the-window"))
    assert manual.contents.currentItem().text() == "Speed"
    top = manual.page.cursorForPosition(manual.page.viewport().rect().topLeft())
    after = manual.page.toPlainText()[top.position() :]
    assert top.position() > 0 and "The window" in after
