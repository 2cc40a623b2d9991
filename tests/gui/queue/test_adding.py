import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from neural_enlarge.gui.queue.adding import pasted_folder
from neural_enlarge.locations import resource
from tests.gui.user import files_in, folder_of, picture, pixels_of


def test_a_drop_lands_wherever_it_falls_and_each_file_is_queued_once(user, tmp_path):
    w = user.window
    user.click("Other")
    targets = w.tabs.tabBar(), w.pane.viewer, w.queue_panel.view, w.panel.sizing.scale, w.run_bar
    for rows, target in enumerate(targets, 1):
        user.drop(folder_of(tmp_path, rows), rows=rows, on=target)
    assert user.settings.scale == 6


def test_pasted_pixels_are_enlarged_into_the_pictures_folder(user, tmp_path, pictures_folder):
    source = picture(tmp_path / "a.png")
    QApplication.clipboard().setImage(QImage(str(source)))
    user.command("paste")
    user.wait(lambda: user.queue.items)
    assert np.array_equal(pixels_of(user.queue.items[0].path), pixels_of(source))
    user.run()
    [result] = pictures_folder.iterdir()
    assert Image.open(result).size == (80, 60)

    user.command("clear_finished")
    user.wait(lambda: not files_in(pasted_folder()))
    assert result.exists()


def test_a_picture_dragged_from_a_browser_keeps_its_bytes(user, tmp_path):
    contents, data = picture(tmp_path / "a.jpg").read_bytes(), QMimeData()
    data.setUrls([QUrl("https://example.invalid/a.jpg")])
    user.drop_data(data)
    user.told("That is a link")

    data.setData("image/jpeg", contents)
    user.drop_data(data)
    user.wait(lambda: user.queue.items)
    assert user.queue.items[0].path.read_bytes() == contents


def test_the_sample_is_enlarged_away_from_the_app_and_never_deleted(user, pictures_folder):
    user.click("Try the sample")
    user.run()
    assert files_in(pictures_folder) == ["sample_2x.jpg"]
    user.command("clear_queue")
    user.quit()
    assert resource("sample.jpg").exists()


@pytest.mark.parametrize(("button", "name"), [("Add pictures…", "0.png"), ("Add a folder…", "")])
def test_the_dialogs_add_pictures(user, tmp_path, button, name):
    user.click(button)
    user.choose_path(folder_of(tmp_path / "in", 1) / name)
    user.wait(lambda: user.statuses == {"0.png": "waiting"})


def test_a_folder_without_pictures_is_reported(user, tmp_path):
    (tmp_path / "notes.txt").write_text("nothing to see")
    user.drop(tmp_path)
    user.told("No pictures were found")


def test_a_video_is_named_as_one_alone_or_among_pictures(user, tmp_path):
    (folder_of(tmp_path / "in", 1) / "clip.mp4").write_bytes(bytes(100))
    user.drop(tmp_path / "in" / "clip.mp4")
    user.told("clip.mp4: passed over, it is a video")
    user.drop(tmp_path / "in", rows=1)
    user.told("passed over 1 video")


def test_a_dropped_preset_is_used(user, tmp_path):
    (tmp_path / "theirs.toml").write_text("scale = 3")
    user.drop(tmp_path / "theirs.toml")
    user.wait(lambda: user.settings.scale == 3)
