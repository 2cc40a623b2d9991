import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColorSpace

from neural_enlarge import enlarge
from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.gui.preview import live_preview, rendering
from neural_enlarge.gui.preview.viewport import Viewport
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.gui.preview.looking import complete, drag, on_screen
from tests.gui.user import files_in, folder_of, picture, pixels_of

SIDES = st.integers(1, 5) | st.integers(1, 2000)


@pytest.mark.parametrize("scale", [2, 2.5])
def test_the_view_shows_the_very_pixels_that_are_saved(user, tmp_path, scale, monkeypatch):
    monkeypatch.setattr(rendering, "STRIP_PIXELS", 40_000)
    user.click("Other")
    user.window.panel.sizing.scale.setValue(scale)
    user.drop(picture(tmp_path / "a.png", (500, 400)), rows=1)
    user.preview()
    user.command("actual_size")
    for move in (QPointF(-60, 45), QPointF(97, -66)):  # each uses tiles of the last view
        user.preview()
        user.viewer.pan(move)
    left, top, right, bottom = user.preview().box
    assert left > 0 and files_in(tmp_path) == ["a.png"]
    patch, screen = pixels_of(user.preview().image), on_screen(user)

    user.run()
    saved = pixels_of(user.queue.items[0].output)[top:bottom, left:right]
    assert np.array_equal(patch, saved)
    clear_of_the_slider_and_caption = np.s_[60:, screen.shape[1] // 2 + 20 :]
    assert np.array_equal(*(each[clear_of_the_slider_and_caption] for each in (screen, saved)))


def test_two_models_are_compared_on_one_crop_each_with_its_time(user, tmp_path):
    source = picture(tmp_path / "a.png")
    user.drop(source, rows=1)
    user.pick(user.window.pane.sides[0], "fast")
    user.command("beside")
    user.window.panel.model.choose("standard")
    for side, model in enumerate(("fast", "standard")):
        patch = user.preview(side)
        assert np.array_equal(pixels_of(patch.image), enlarge(pixels_of(source), model=model))
        assert user.viewer.scene.sides[side].caption.startswith(f"{model.title()} · ")
        assert patch.seconds > 0


def test_holding_space_shows_the_original(user, tmp_path):
    source = picture(tmp_path / "a.png", (100, 80))
    user.drop(source, rows=1)
    user.preview()
    user.command("actual_size")
    user.preview()
    bicubic, before = (
        Image.open(source).resize((200, 160), Image.Resampling.BICUBIC),
        on_screen(user),
    )
    for focused in (user.viewer, user.window.queue_panel.view):
        user.qtbot.keyPress(focused, Qt.Key.Key_Space)
        assert np.array_equal(on_screen(user), bicubic)
        user.qtbot.keyRelease(focused, Qt.Key.Key_Space)
        assert np.array_equal(on_screen(user), before) and not np.array_equal(before, bicubic)


def test_the_mouse_and_the_keys_move_the_slider_and_the_picture(user, tmp_path):
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.preview()
    viewer, qtbot = user.viewer, user.qtbot
    viewer.zoom_to(32)

    x, y = viewer.viewport.origin
    drag(user, viewer.rect().center(), QPoint(viewer.width() // 4, 0))
    qtbot.keyClick(viewer, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    assert viewer.scene.split == pytest.approx(0.7, abs=0.01) and viewer.viewport.origin == (x, y)
    drag(user, QPoint(50, 100), QPoint(30, 10))
    qtbot.keyClick(viewer, Qt.Key.Key_Down)
    assert viewer.viewport.origin == (x + 30, y + 10 - 64)
    user.command("fit")
    assert viewer.viewport.visible == (0, 0, 80, 60)


def test_zooming_keeps_the_spot_under_the_pointer():
    before, pointer = Viewport((16_000, 12_000), (800, 600), 1.0), QPointF(100, 500)
    spots = [(pointer - QPointF(*v.origin)) / v.zoom for v in (before, before.zoomed(4, pointer))]
    assert (spots[0] - spots[1]).manhattanLength() < 0.5


def test_colour_is_managed_and_alpha_shows_a_checkerboard(user, tmp_path):
    profile = bytes(QColorSpace(QColorSpace.NamedColorSpace.DisplayP3).iccProfile())
    image = Image.new("RGBA", (60, 40), (200, 100, 60, 255))
    image.paste((0, 0, 0, 0), (0, 20, 60, 40))
    image.save(tmp_path / "wide.png", icc_profile=profile)
    user.drop(tmp_path / "wide.png", rows=1)
    user.preview()
    screen = on_screen(user)
    (tmp_path / "p3.icc").write_bytes(profile)
    srgb = ImageCms.profileToProfile(
        image, str(tmp_path / "p3.icc"), ImageCms.createProfile("sRGB")
    )
    expected = srgb.getpixel((0, 0))[:3]
    assert expected[0] > 210
    for column in (20, -20):
        assert np.abs(screen[60, column].astype(int) - expected).max() <= 1
    assert set(screen[-40:, 10:60].ravel()) == {204, 255}


def test_a_sixteen_bit_grey_picture_is_shown(user, tmp_path):
    Image.fromarray(np.full((30, 40), 100 * 257, np.uint16)).save(tmp_path / "deep.png")
    user.drop(tmp_path / "deep.png", rows=1)
    assert set(pixels_of(user.preview().image).ravel()) == {100}


def test_a_picture_that_is_large_enough_is_shown_as_it_is(user, tmp_path):
    user.window.panel.load(Settings(long_edge=20))
    user.drop(source := picture(tmp_path / "a.png"), rows=1)
    assert np.array_equal(pixels_of(user.preview().image), pixels_of(source))
    assert user.viewer.scene.sides[1].caption.startswith("No model used")


@given(st.tuples(SIDES, SIDES), st.floats(1, 16), st.floats(0.001, 32), st.floats(-1, 2))
def test_any_view_of_any_shape_can_be_rendered(size, scale, zoom, centre):
    flat = Picture((np.full((size[1], size[0], 3), 90, np.uint8),))
    target = target_size(size, Settings(scale))
    view = Viewport(target, (300, 200), centre=(centre, centre)).zoomed(zoom)
    for as_pixels in (False, True):
        patch = rendering.file_patch(flat, view.whole, view, as_pixels)
        assert set(pixels_of(patch.image).ravel()) == {90}
    assert set(pixels_of(rendering.reduced(flat, 16)).ravel()) == {90}


def test_a_picture_that_cannot_be_opened_says_why(user, tmp_path):
    (tmp_path / "empty.png").touch()
    user.drop(tmp_path / "empty.png", rows=1)
    user.wait(lambda: "The file is empty" in user.viewer.scene.message)


@pytest.mark.parametrize(
    ("channels", "alpha"), [(4, "transparency"), (2, "transparency"), (4, "data")]
)
def test_a_format_without_alpha_is_previewed_as_it_is_saved(user, tmp_path, channels, alpha):
    Image.fromarray(np.full((30, 40, channels), 60, np.uint8)).save(tmp_path / "a.png")
    user.window.panel.load(Settings(alpha=alpha))
    user.drop(tmp_path / "a.png", rows=1)
    assert user.preview().image.pixelColor(9, 9).alpha() == 60
    user.pick(user.window.panel.format, "jpeg")
    shown = user.preview().image
    user.run()
    difference = pixels_of(shown).astype(int) - pixels_of(user.queue.items[0].output)
    assert shown.pixelColor(9, 9).alpha() == 255 and np.abs(difference).max() <= 1


def test_a_slow_preview_gives_way_to_a_batch_until_it_pauses(user, tmp_path, monkeypatch):
    monkeypatch.setattr(live_preview, "PATIENCE_MS", 0)
    user.drop(folder_of(tmp_path / "in", 1), rows=1)
    user.controller.watch(tmp_path / "in")
    user.wait(lambda: user.queue.counts["done"])
    user.click("3×")
    user.wait(lambda: user.window.pane.sides[1].currentData() == live_preview.SAVED)
    user.pick(user.window.pane.sides[1], live_preview.PREVIEW)
    user.wait(lambda: "pause or zoom in" in user.viewer.scene.sides[1].caption)
    user.click("Pause")
    assert user.preview().box == (0, 0, 120, 90)


def test_a_picture_too_large_for_the_memory_is_not_decoded(user, tmp_path, monkeypatch):
    Image.new("1", (8000, 8000)).save(tmp_path / "vast.png")
    little = psutil.virtual_memory()._replace(available=10**7)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: little)
    user.drop(tmp_path / "vast.png", rows=1)
    user.wait(lambda: "of memory" in user.viewer.scene.message)


def test_old_pixels_are_dimmed_until_the_new_ones_arrive(user, tmp_path):
    Image.new("RGB", (200, 150), "black").save(tmp_path / "a.png")
    user.window.panel.model.choose("standard")
    user.drop(tmp_path / "a.png", rows=1)
    complete(user)
    left, right = np.s_[-40, 20], np.s_[-40, 400]
    assert on_screen(user)[right].max() == 0

    user.window.panel.model.choose("fast")
    assert user.viewer.scene.sides[1].caption == "Fast · enlarging…"
    assert on_screen(user)[right].min() > 0 and on_screen(user)[left].max() == 0
    complete(user)
    assert on_screen(user)[right].max() == 0


def test_only_settings_that_change_the_pixels_make_a_new_preview(user, tmp_path):
    user.window.panel.load(Settings(model="fast"))
    user.drop(picture(tmp_path / "a.png"), rows=1)
    first = complete(user)
    user.window.panel.load(Settings(model="fast", suffix="_big", quality=50, metadata="none"))
    assert complete(user) is first
    user.window.panel.load(Settings(model="fast", seamless=True))
    assert complete(user).image != first.image
    user.window.panel.load(Settings(model="fast"))
    assert complete(user) is first


def test_above_full_size_the_original_can_show_its_real_pixels(user, tmp_path):
    user.window.panel.load(Settings(2.5, model="fast"))
    user.drop(source := picture(tmp_path / "a.png"), rows=1)
    complete(user)
    user.viewer.zoom_to(1)
    assert not user.window.pane.real_pixels.isVisible()
    user.viewer.zoom_to(2)
    user.qtbot.keyClick(user.window.pane.real_pixels, Qt.Key.Key_Space)
    user.wait(lambda: user.viewer.scene.original.image.width() == 40)
    user.viewer.hold_original(True)
    assert np.array_equal(on_screen(user), pixels_of(source).repeat(5, 0).repeat(5, 1))
