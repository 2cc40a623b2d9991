from zipfile import ZipFile

from PIL import Image
from PySide6.QtWidgets import QMessageBox

from neural_enlarge import enlarge_files
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.gui.common import words
from neural_enlarge.gui.queue import results
from neural_enlarge.gui.run import runner
from neural_enlarge.settings import Settings
from tests.gui.user import files_in, folder_of, picture
from tests.models.pth_files import save
from tests.models.random_weights import compact


def test_a_dropped_folder_comes_out_as_from_python_and_a_broken_file_fails_alone(
    user, tmp_path, monkeypatch
):
    photos = tmp_path / "photos"
    picture(photos / "a.jpg")
    picture(photos / "sub" / "b.png", channels=4)
    (photos / "broken.jpg").write_bytes((photos / "a.jpg").read_bytes()[:900])
    user.drop(photos, rows=3)
    user.run()

    assert user.statuses == {"a.jpg": "done", "broken.jpg": "failed", "b.png": "done"}
    user.told("broken.jpg: the JPEG file is truncated")
    assert user.window.run_bar.detail.text() == "2 enlarged, 1 failed"
    assert "Device: " in user.window.run_bar.device.accessibleName()
    list(enlarge_files([photos], output=tmp_path / "expected"))
    assert files_in(tmp_path / "photos_2x") == ["a.jpg", "sub/b.png"]
    for name in files_in(tmp_path / "expected"):
        ours, expected = (tmp_path / folder / name for folder in ("photos_2x", "expected"))
        assert ours.read_bytes() == expected.read_bytes()

    user.window.queue_panel.view.select(1)
    user.wait(lambda: "truncated" in user.viewer.scene.message)
    shown = []
    monkeypatch.setattr(results, "show_in_folder", shown.append)
    picture(photos / "broken.jpg")
    user.click("Retry")
    user.finish()
    user.preview()
    user.click("Show the results")
    assert shown == [tmp_path / "photos_2x" / "broken.jpg"]
    assert set(user.statuses.values()) == {"done"}


def test_the_toggle_flips_mid_batch_and_changes_no_pixel(user, tmp_path):
    for name in "abcd":
        picture(tmp_path / "in" / f"{name}.png")
    user.drop(tmp_path / "in", rows=4)
    user.hold_at(2)
    user.click("Phase shift")
    user.release()
    user.finish()

    paths = [item.result.subpixel for item in user.queue.items]
    assert paths == ["deconv", "deconv", "phase-shift", "phase-shift"]
    assert len({item.output.read_bytes() for item in user.queue.items}) == 1
    assert all("MP/s" in figure.text() for figure in user.window.run_bar.figures.values())


def test_pictures_can_be_added_and_removed_while_it_runs(user, tmp_path):
    user.drop(folder_of(tmp_path / "in", 3), rows=3)
    user.hold_at(1)
    user.drop(picture(tmp_path / "late.png"), rows=4)
    user.window.queue_panel.view.select(2)
    user.command("remove")
    user.release()
    user.finish()

    assert user.statuses == {"0.png": "done", "1.png": "done", "late.png": "done"}
    assert files_in(tmp_path / "in_2x") == ["0.png", "1.png"]
    assert user.pictures_begun == 3  # none was begun twice


def test_removing_the_picture_in_the_network_gives_it_up(user, tmp_path):
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.hold_at(1)
    user.click("Pause")
    user.release()
    user.wait(lambda: user.queue.working)
    user.command("remove")
    user.wait(lambda: not user.queue.working or user.pictures_begun > 1)
    user.click("Resume")
    user.finish()
    assert files_in(tmp_path / "in_2x") == ["1.png"]


def test_rows_cleared_during_a_watch_stay_out(user, tmp_path):
    user.controller.watch(folder_of(tmp_path / "in", 3))
    user.wait(lambda: user.queue.counts["done"] == 3)
    user.command("clear_finished")
    picture(tmp_path / "in" / "new.png")
    user.wait(lambda: user.statuses == {"new.png": "done"})


def test_a_batch_keeps_showing_its_own_size_and_device(user, tmp_path):
    w = user.window
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.hold_at(1)
    user.wait(lambda: w.runner.run.device)
    user.click("3×")
    w.engine.device_opened.emit(Device("vulkan:7", "the preview's"))
    assert {settings.scale for settings in user.queue.started.values()} == {2}
    assert "preview" not in w.run_bar.device.text()
    user.told("apply at the next Start")
    user.release()
    user.finish()
    assert [item.result.output_size for item in user.queue.items] == 2 * [(80, 60)]


def test_pause_holds_the_batch_but_not_the_preview(user, tmp_path):
    user.drop(folder_of(tmp_path / "in", 3), rows=3)
    user.hold_at(1)
    user.click("Pause")
    user.release()
    user.wait(lambda: user.window.run_bar.status.text().startswith("Paused"))
    user.click("3×")
    assert user.preview().box == (0, 0, 120, 90)
    assert user.queue.counts["waiting"] == 3

    user.click("Resume")
    user.finish()
    assert [Image.open(item.output).size for item in user.queue.items] == 3 * [(80, 60)]


def test_stop_keeps_the_rest_waiting_and_start_goes_on(user, tmp_path):
    user.drop(folder_of(tmp_path / "in", 4), rows=4)
    user.hold_at(3)
    user.click("Stop")
    user.release()
    user.finish()
    assert user.statuses["2.png"] == user.statuses["3.png"] == "waiting"
    assert user.window.run_bar.status.text().startswith("Stopped")

    user.run()
    assert files_in(tmp_path / "in_2x") == ["0.png", "1.png", "2.png", "3.png"]


def test_closing_mid_batch_asks_and_leaves_no_partial_file(launch, tmp_path):
    user = launch()
    user.drop(folder_of(tmp_path / "in", 3), rows=3)
    user.hold_at(2)
    user.window.close()
    user.answer("Cancel")
    assert user.window.isVisible() and user.window.runner.run

    user.window.close()
    user.answer("Stop and quit")
    assert not user.window.isVisible()
    user.quit()
    assert files_in(tmp_path / "in_2x") in ([], ["0.png"])

    user = launch()
    assert user.statuses["2.png"] == "waiting" and user.window.runner.run is None


def test_results_from_other_settings_are_asked_about_once(user, tmp_path):
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.run()
    first = tmp_path / "in_2x" / "0.png"
    before = first.read_bytes()

    user.window.panel.strength.setValue(10)
    user.start()
    assert user.dialog(QMessageBox).text().startswith("2 pictures were already enlarged")
    user.answer("Cancel")
    user.finish()
    assert first.read_bytes() == before and user.statuses == {"0.png": "done", "1.png": "done"}

    user.start()
    user.answer("Replace")
    user.finish()
    replaced = first.read_bytes()
    assert replaced != before and files_in(first.parent) == ["0.png", "1.png"]

    user.window.panel.strength.setValue(50)
    user.start()
    user.answer("Keep both")
    user.finish()
    assert first.read_bytes() == replaced and len(files_in(first.parent)) == 4


def test_a_late_picture_with_a_result_in_the_way_is_asked_about_too(user, tmp_path):
    late = picture(tmp_path / "late.png")
    list(enlarge_files([late], model="fast"))
    user.window.panel.load(Settings(model="standard"))
    user.controller.watch(folder_of(tmp_path / "in", 1))
    user.wait(lambda: user.queue.counts["done"])
    user.drop(late, rows=2)
    user.answer("Keep both")
    user.wait(lambda: user.queue.counts["done"] == 2)
    assert user.queue.items[1].output.name == "late_2x (standard).png"


def test_start_skips_what_is_up_to_date_and_redo_makes_it_anew(user, tmp_path):
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.run()
    files = [item.output.stat().st_ino for item in user.queue.items]
    user.run()
    assert user.window.run_bar.detail.text() == "2 already done"

    user.click_row("1.png")
    user.command("again")
    user.finish()
    assert user.window.run_bar.detail.text() == "1 enlarged"
    assert [item.output.stat().st_ino in files for item in user.queue.items] == [True, False]
    assert files_in(tmp_path / "in_2x") == ["0.png", "1.png"]


def test_only_pictures_that_grew_count_as_enlarged(user, tmp_path):
    for name, size in {"small": (20, 10), "exact": (40, 20), "large": (80, 20)}.items():
        picture(tmp_path / "in" / f"{name}.png", size)
    user.window.panel.load(Settings(size="40x40", fit="pad"))
    user.drop(tmp_path / "in", rows=3)
    user.run()
    assert user.window.run_bar.detail.text() == "1 enlarged, 1 made smaller, 1 left the same size"


def test_a_row_says_how_it_was_made_and_when_the_settings_have_changed_since(user, tmp_path):
    w = user.window
    user.pick(w.panel.model.choice, "fast")
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.run()
    size = words.file_size((tmp_path / "a_2x.png").stat().st_size)
    assert user.row_status("a.png").startswith(f"Fast · {size} · ")

    user.click("Phase shift")  # which changes no pixel
    assert user.row_status("a.png").startswith("Fast")
    user.pick(w.panel.model.choice, "standard")
    assert user.row_status("a.png") == "Old settings · Fast"
    assert w.run_bar.status.text() == "1 result has old settings"
    user.start()
    user.answer("Keep both")
    user.finish()
    assert user.row_status("a.png").startswith("Standard")
    assert w.pane.details.text().startswith("Saved as a_2x (standard).png · Standard")
    assert w.pane.details.text().count("standard") == 1


def test_a_comic_is_one_row_whose_bar_runs_over_its_pages(user, tmp_path):
    with ZipFile(comic := tmp_path / "book.cbz", "w") as archive:
        for number in range(8):
            archive.write(picture(tmp_path / "page.png", (300, 200), seed=number), f"{number}.png")
    user.window.panel.load(Settings(model="fast"))
    user.drop(comic, rows=1)
    user.hold_at(5)
    user.wait(lambda: 0.2 < user.queue.working.get(comic, 0) < 0.9)
    user.release()
    user.finish()
    assert user.statuses == {"book.cbz": "done"}
    assert user.window.run_bar.detail.text() == "1 enlarged"
    with ZipFile(tmp_path / "book_2x.cbz") as result:
        assert [Image.open(result.open(n)).size for n in result.namelist()] == 8 * [(600, 400)]


def test_a_watched_folder_is_enlarged_as_pictures_arrive(user, tmp_path):
    user.command("watch")
    user.choose_path(folder_of(tmp_path / "in", 1))
    user.wait(lambda: user.window.run_bar.status.text().startswith("Watching in"))
    picture(tmp_path / "in" / "new.png")
    user.wait(lambda: user.statuses == {"0.png": "done", "new.png": "done"})
    user.click("Stop")
    user.finish()


def test_a_slow_model_waits_until_its_time_is_accepted(user, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "SLOW_SECONDS", 0)
    save(tmp_path / "mine.pth", compact(width=64, depth=16))
    user.drop(tmp_path / "mine.pth", picture(tmp_path / "a.png"), rows=1)
    user.wait(lambda: user.settings.model == "mine")
    user.start()
    assert "it will take about" in user.dialog(QMessageBox).text()
    user.answer("Cancel")
    user.finish()
    assert user.statuses == {"a.png": "waiting"}

    user.start()
    user.answer("Continue")
    user.finish()
    assert user.statuses == {"a.png": "done"}


def test_a_destination_that_cannot_be_written_stops_with_one_message(user, tmp_path):
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.window.panel.load(Settings(output=tmp_path / "a.png" / "results"))
    user.run()
    user.told("Cannot write in")
    assert user.statuses == {"a.png": "waiting"}
