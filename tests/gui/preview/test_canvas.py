import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PySide6.QtCore import QPoint, Qt

from neural_enlarge.enlarging.sizing import layout
from neural_enlarge.gui.preview.canvas import Canvas
from neural_enlarge.settings import Settings
from tests.gui.preview.looking import complete, drag, on_screen
from tests.gui.user import picture, pixels_of

SIZES = st.tuples(st.integers(1, 3000), st.integers(1, 3000))


@given(SIZES, SIZES, st.floats(-4000, 4000))
def test_a_dragged_crop_is_the_one_that_is_saved(size, box, by):
    settings = Settings(size="{}x{}".format(*box), fit="crop")
    dragged = Canvas.of(layout(size, settings)).with_crop_moved(by, by)
    if dragged.is_cropped:
        settings = settings.updated(crop_position=dragged.crop_position)
    assert Canvas.of(layout(size, settings)) == dragged


def test_padding_shows_on_both_sides_as_it_is_saved(user, tmp_path):
    user.window.panel.load(Settings(size="100x100", fit="pad", background="red", model="fast"))
    user.drop(picture(tmp_path / "a.png", (50, 25)), rows=1)
    shown, screen = pixels_of(complete(user).image), on_screen(user)
    assert screen[-5, 5].tolist() == screen[-5, -150].tolist() == [255, 0, 0]
    user.run()
    assert np.array_equal(shown, pixels_of(user.queue.items[0].output))


@pytest.mark.parametrize("size", [(60, 30), (30, 60)])
def test_what_a_crop_cuts_is_shaded(user, tmp_path, size):
    Image.new("RGB", size, "white").save(tmp_path / "a.png")
    user.window.panel.load(Settings(size="60x60", fit="crop", model="fast"))
    user.drop(tmp_path / "a.png", rows=1)
    complete(user)
    screen = on_screen(user)
    rows, columns = screen.shape[:2]
    assert screen[-60, 5].max() < 100 and screen[rows // 2 + 30, columns // 2 + 30].min() == 255


def test_each_pictures_crop_is_dragged_by_itself_and_saved_so(user, tmp_path):
    user.window.panel.load(Settings(size="60x60", fit="crop", model="fast"))
    user.drop(*(picture(tmp_path / name, (60, 30)) for name in ("a.png", "b.png")), rows=2)
    user.window.queue_panel.view.select(0)
    patch, viewer = complete(user), user.viewer
    assert viewer.scene.canvas.saved == (30, 0, 90, 60)

    user.qtbot.keyClick(viewer, Qt.Key.Key_Right)
    left = viewer.scene.canvas.saved[0]
    assert left > 30
    drag(
        user,
        viewer.rect().center() + QPoint(40, 0),
        QPoint(round((10 - left) * viewer.viewport.zoom), 9),
    )
    assert viewer.scene.canvas.saved == (10, 0, 70, 60) and complete(user) is patch

    user.run()
    whole, (moved, centred) = pixels_of(patch.image), user.queue.items
    assert np.array_equal(pixels_of(moved.output), whole[:, 10:70])
    assert np.array_equal(pixels_of(centred.output), whole[:, 30:90])
    user.wait(lambda: viewer.scene.sides[1].caption == "Saved file")
    assert complete(user).box == (10, 0, 70, 60)
