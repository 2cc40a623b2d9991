from PIL import Image
from PySide6.QtCore import Qt

from neural_enlarge import enlarge_files
from neural_enlarge.settings import Settings
from tests.gui.user import files_in, folder_of, picture

CTRL = Qt.KeyboardModifier.ControlModifier


def scales(user):
    return [user.queue.settings_for(item).scale for item in user.queue.items]


def test_selected_rows_get_their_own_settings_start_alone_and_are_reset(user, tmp_path):
    w = user.window
    user.drop(folder_of(tmp_path / "in", 3), rows=3)
    user.click_row("0.png")
    user.click_row("2.png", CTRL)
    user.click("3×")
    user.pick(w.panel.model.choice, "fast")
    assert scales(user) == [3, 2, 3] and user.settings == Settings()
    assert user.row_status("0.png") == "Own settings: Model, Size"
    user.click("Start selected")
    user.finish()
    assert user.statuses == {"0.png": "done", "1.png": "waiting", "2.png": "done"}
    [expected] = enlarge_files([tmp_path / "in" / "2.png"], scale=3, model="fast")
    assert (tmp_path / "in_3x" / "2.png").read_bytes() == expected.output.read_bytes()

    user.click_row("1.png")
    assert w.scope.scope.value == "all" and w.panel.sizing.quick.value == 2
    assert w.scope.text.text() == "2 pictures have their own settings."
    user.click("4×")
    assert scales(user) == [3, 4, 3]
    user.click_row("2.png")
    assert w.scope.scope.value == "selected" and w.panel.sizing.quick.value == 3
    user.click("Reset")
    assert scales(user) == [3, 4, 4] and w.panel.sizing.quick.value == 4


def test_one_start_gives_each_picture_its_own_settings_over_the_shared_ones(user, tmp_path):
    folder_of(tmp_path / "in", 1)
    picture(tmp_path / "in" / "a" / "1.png")
    picture(tmp_path / "in" / "a" / "deeper" / "2.png")
    picture(tmp_path / "in" / "ab" / "3.png")
    user.window.panel.load(Settings(size="50x50", fit="pad", output=tmp_path / "out"))
    user.drop(tmp_path / "in", rows=4)
    user.click_row("in/a")
    user.click("3×")
    user.click("All pictures")
    user.pick(user.window.panel.format, "jpeg")
    user.run()
    sizes = {name: Image.open(tmp_path / "out" / name).size for name in files_in(tmp_path / "out")}
    assert sizes == {
        "0.jpg": (50, 50),
        "a/1.jpg": (120, 90),
        "a/deeper/2.jpg": (120, 90),
        "ab/3.jpg": (50, 50),
    }


def test_a_change_to_a_mixed_selection_touches_that_option_alone(user, tmp_path):
    panel = user.window.panel
    user.drop(folder_of(tmp_path / "in", 3), rows=3)
    user.click("Selected (1)")
    user.click("4×")
    user.click_row("1.png")  # the click on Selected holds
    user.pick(panel.model.choice, "fast")
    user.click_row("0.png")
    user.click_row("1.png", CTRL)
    panel.strength.setValue(50)
    first, second, third = map(user.queue.settings_for, user.queue.items)
    assert first == Settings(scale=4, strength=0.5) and third == Settings()
    assert second == Settings(model="fast", strength=0.5)

    user.pick(panel.model.choice, "fast")  # shown already, but new to the first
    user.click("2×")
    assert [item.own for item in user.queue.items[:2]] == 2 * [
        (("model", "fast"), ("strength", 0.5))
    ]


def test_a_picture_keeps_its_settings_when_it_is_dropped_again(user, tmp_path):
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.click("Selected (1)")
    user.click("3×")
    user.drop(folder_of(tmp_path / "in", 3), rows=3)
    assert scales(user) == [3, 2, 2]


def test_a_dragged_crop_belongs_to_its_picture_and_is_what_is_saved(user, tmp_path):
    for name in "ab":
        picture(tmp_path / "in" / f"{name}.png", (60, 20))
    options = {"size": "40x40", "fit": "crop", "model": "fast"}
    user.window.panel.load(Settings(**options))
    user.drop(tmp_path / "in", rows=2)
    user.window.pane.crop_moved.emit(0.0)
    user.run()
    for item, position in zip(user.queue.items, (0, 0.5), strict=True):
        output = tmp_path / str(position)
        [expected] = enlarge_files([item.path], output=output, crop_position=position, **options)
        assert item.output.read_bytes() == expected.output.read_bytes()
