import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices, QDrag
from PySide6.QtWidgets import QApplication

from neural_enlarge.batch.planning.plan import make_plan
from neural_enlarge.batch.source import Source
from neural_enlarge.settings import Settings
from tests.gui.user import files_in, folder_of, picture, pixels_of


def test_selected_rows_are_removed_and_their_files_stay(user, tmp_path):
    user.drop(folder_of(tmp_path / "in", 4), rows=4)
    user.click_row("1.png")
    user.click_row("3.png", Qt.KeyboardModifier.ControlModifier)
    user.qtbot.keyClick(user.window.queue_panel.view, Qt.Key.Key_Delete)
    assert list(user.statuses) == ["0.png", "2.png"]
    assert user.window.queue_panel.view.current.path.name == "2.png"
    assert len(files_in(tmp_path / "in")) == 4


def test_a_row_has_a_thumbnail_and_its_notes_and_a_name_stays_text(user, tmp_path):
    source = tmp_path / "a &amp; b.jpg"
    Image.new("CMYK", (400, 200)).save(source)
    user.drop(source, rows=1)
    thumbnails = user.window.queue_panel.view.thumbnails
    user.wait(lambda: thumbnails.get(source).size == (400, 200))
    assert thumbnails.get(source).image.size().toTuple() == (144, 72)
    user.run()
    tooltip = user.window.queue_panel.view.rows.index(0).data(Qt.ItemDataRole.ToolTipRole)
    assert "a &amp;amp; b.jpg" in tooltip and "CMYK" in tooltip
    details = user.window.pane.details.text()
    assert details.startswith("Saved as a &amp; b_2x.jpg · ") and "CMYK" in details


def test_a_result_is_opened_copied_and_dragged_out(user, tmp_path, monkeypatch):
    handed_over = []
    monkeypatch.setattr(QDesktopServices, "openUrl", handed_over.append)
    monkeypatch.setattr(QDrag, "exec", lambda drag, _: handed_over.extend(drag.mimeData().urls()))
    user.drop(picture(tmp_path / "a.png"), rows=1)
    assert not user.window.commands["copy"].isEnabled()
    user.run()
    result = tmp_path / "a_2x.png"

    user.click("Open Result")
    rows = user.window.queue_panel.view.viewport()
    user.qtbot.mousePress(rows, Qt.MouseButton.LeftButton, pos=QPoint(40, 20))
    user.qtbot.mouseMove(rows, QPoint(140, 25))
    user.qtbot.mouseRelease(rows, Qt.MouseButton.LeftButton)
    user.command("copy")
    clipboard = QApplication.clipboard()
    user.wait(lambda: not clipboard.image().isNull())
    urls = [*handed_over, *clipboard.mimeData().urls()]
    assert [url.toLocalFile() for url in urls] == 3 * [result.as_posix()]
    assert np.array_equal(pixels_of(clipboard.image()), pixels_of(result))

    result.unlink()
    user.click("Show in Folder")
    user.told("a_2x.png has been moved or deleted")


def test_clearing_the_history_forgets_results_and_deletes_none(user, tmp_path):
    source = picture(tmp_path / "a.png")
    user.drop(source, rows=1)
    user.run()
    user.command("clear_history")
    user.answer("Clear history")
    user.told("The history is cleared")
    assert not user.queue.items
    assert files_in(tmp_path) == ["a.png", "a_2x.png"]
    assert make_plan([Source(source)], Settings()).tasks


def test_a_broken_file_is_marked_before_start(user, tmp_path):
    (source := tmp_path / "empty.png").touch()
    user.drop(source, rows=1)
    view = user.window.queue_panel.view
    user.wait(lambda: view.thumbnails.get(source).problem == "the file is empty")
    red, green, _ = pixels_of(view.grab().toImage()).astype(int).transpose(2, 0, 1)
    assert (red - green > 100).any()


def test_delete_on_the_other_tab_removes_nothing(user, tmp_path):
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.command("comparison")
    assert not user.window.commands["remove"].isEnabled()
    user.window.tabs.setCurrentIndex(0)
    user.command("remove")


def test_home_and_end_go_to_the_first_and_the_last_row(user, tmp_path):
    view = user.window.queue_panel.view
    user.drop(folder_of(tmp_path / "in", 3), rows=3)
    for key, name in ((Qt.Key.Key_End, "2.png"), (Qt.Key.Key_Home, "0.png")):
        user.qtbot.keyClick(view, key)
        assert [item.path.name for item in view.selected] == [name]
