from PIL import Image
from PySide6.QtCore import Qt

from tests.gui.user import folder_of, picture


def selected(user):
    return [item.path.name for item in user.window.queue_panel.view.selected]


def test_rows_are_grouped_by_folder_and_a_late_picture_joins_its_own(user, tmp_path):
    user.drop(picture(tmp_path / "in" / "a.png"), rows=1)
    assert user.rows == ["a.png"]
    picture(tmp_path / "trip" / "day 2" / "c.png")
    user.drop(picture(tmp_path / "trip" / "b.png").parent, rows=3)
    user.drop(picture(tmp_path / "in" / "z.png"), rows=4)
    assert user.rows == ["in", "a.png", "z.png", "trip", "b.png", "trip/day 2", "c.png"]
    assert selected(user) == ["z.png"]
    view = user.window.queue_panel.view
    is_low = [view.rowHeight(n) < view.rowHeight(1) for n in range(7)]
    assert is_low == [not title.endswith(".png") for title in user.rows]

    user.click_row("trip")
    assert selected(user) == ["b.png", "c.png"]
    user.qtbot.keyClick(view, Qt.Key.Key_Delete)
    assert user.rows == ["a.png", "z.png"] and selected(user) == ["z.png"]
    assert view.rowHeight(0) == view.rowHeight(1)


def test_a_folder_folds_by_its_arrow_or_by_keys_and_keeps_the_selection(user, tmp_path):
    user.drop(folder_of(tmp_path / "a", 1), picture(tmp_path / "b" / "x.png").parent, rows=2)
    user.click_row("x.png")
    user.click_row("a", x=15)
    assert user.rows == ["a", "b", "x.png"] and selected(user) == ["x.png"]
    user.click_row("a")
    assert selected(user) == ["0.png"]
    user.qtbot.keyClick(user.window.queue_panel.view, Qt.Key.Key_Right)
    assert user.rows == ["a", "0.png", "b", "x.png"]


def test_the_filter_shows_only_failures_or_notes_until_none_is_left(user, tmp_path):
    folder = folder_of(tmp_path / "in", 1)
    (folder / "broken.png").touch()
    Image.new("CMYK", (40, 20)).save(folder / "noted.jpg")
    user.drop(folder, rows=3)
    assert not user.window.queue_panel.filter.isVisible()
    user.run()
    user.click("Notes (1)")
    assert user.rows == selected(user) == ["noted.jpg"]
    user.click("Failed (1)")
    user.command("select_all")
    assert user.rows == selected(user) == ["broken.png"]

    picture(folder / "broken.png")
    user.command("retry")
    user.finish()
    assert user.rows == ["0.png", "broken.png", "noted.jpg"]
