import zipfile

import numpy as np
import pytest
from PIL import Image

from neural_enlarge import enlarge
from neural_enlarge.gui.models.titles import model_title
from neural_enlarge.pictures.formats import FORMATS
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings
from tests.gui.preview.looking import complete
from tests.gui.user import PATIENCE_MS, picture, pixels_of


@pytest.fixture
def finished(user, tmp_path):
    """The result of a lossy format, which no preview equals."""
    user.window.panel.load(Settings(model="fast", format="jpeg", quality=20))
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.run()
    user.wait(
        lambda: user.viewer.scene.sides and user.viewer.scene.sides[1].caption == "Saved file"
    )
    return user.queue.items[0].output


def test_a_finished_row_shows_the_saved_file_also_after_a_change(user, tmp_path, finished):
    pane = user.window.pane
    assert np.array_equal(pixels_of(complete(user).image), pixels_of(finished))
    assert not pane.notice.isVisible()

    user.window.panel.load(Settings(3, model="pixels"))
    assert np.array_equal(pixels_of(complete(user).image), pixels_of(finished))
    assert pane.notice.isVisible() and "other settings" in pane.notice.text()

    user.click("Preview the new ones")
    repeated = pixels_of(tmp_path / "a.png").repeat(3, 0).repeat(3, 1)
    assert np.array_equal(pixels_of(complete(user).image), repeated)
    assert "not the saved file" in pane.notice.text()

    user.click("Show the saved file")
    assert np.array_equal(pixels_of(complete(user).image), pixels_of(finished))


def test_a_saved_file_that_is_gone_gives_way_to_a_preview_that_says_so(user, launch, finished):
    user.quit()
    finished.unlink()
    user = launch()
    user.wait(lambda: "the saved file cannot be shown" in user.window.pane.notice.text())
    complete(user)
    assert user.viewer.scene.sides[1].caption.startswith("Fast · ")


def test_four_models_show_one_spot_and_one_is_taken_with_a_click(user, tmp_path):
    user.drop(source := picture(tmp_path / "a.png"), rows=1)
    complete(user)
    user.command("four_models")
    four = user.window.pane.four
    assert four.models == ["restore", "standard", "fast", "pixels"]
    for cell, model in enumerate(four.models):
        shown = pixels_of(complete(user, cell).image)
        assert np.array_equal(shown, enlarge(pixels_of(source), model=model))

    user.click(four.buttons[2])
    assert user.settings.model == "fast"
    assert [each.text() for each in four.buttons].index("In use") == 2
    user.pick(four.menus[0], "pixels")
    assert complete(user, 0).image == complete(user, 3).image


def test_the_layout_and_real_pixels_are_remembered(user, launch):
    user.command("beside")
    user.window.pane.real_pixels.click()
    user.quit()
    again = launch()
    assert again.viewer.scene.layout == "beside" and again.window.pane.real_pixels.isChecked()


def test_a_stored_view_that_makes_no_sense_is_passed_over(user):
    user.window.pane.restore_view({"layout": ["round"], "real_pixels": "false"})
    assert user.window.pane.view_state() == {"layout": "slider", "real_pixels": False}


def test_the_automatic_choice_is_told_and_is_that_of_the_result(user, tmp_path):
    palette = np.array([(0, 0, 0), (250, 40, 40), (40, 200, 90), (255, 255, 255)], np.uint8)
    sprite = palette[np.random.default_rng(0).integers(0, 4, (8, 8)).repeat(2, 0).repeat(2, 1)]
    Image.fromarray(sprite).save(tmp_path / "a.png")
    user.window.panel.load(Settings(model="auto"))
    with user.qtbot.waitSignal(user.window.pane.choice_made, timeout=PATIENCE_MS) as told:
        user.drop(tmp_path / "a.png", rows=1)
    patch = complete(user)
    assert user.viewer.scene.sides[1].caption.startswith(f"Automatic: {model_title(told.args[0])}")
    user.run()
    result = user.queue.items[0].result
    assert result.model == told.args[0]
    assert np.array_equal(pixels_of(patch.image), pixels_of(result.output))


@pytest.mark.parametrize("format", ["dds", "jxl", "cbz"])
def test_textures_jpeg_xl_and_comics_show_before_and_after_saving(user, tmp_path, format):
    page, source = picture(tmp_path / "made" / "a.png", (24, 16)), tmp_path / f"a.{format}"
    if format == "cbz":
        with zipfile.ZipFile(source, "w") as comic:
            comic.write(picture(tmp_path / "made" / "b.png", seed=1), "page 10.png")
            comic.write(page, "page 2.png")
    else:
        lossless = Settings(format=format, quality=100 if format == "jxl" else None)
        write_picture(read_picture(page), source, FORMATS[format], lossless)
    user.window.panel.load(Settings(model="pixels"))
    user.drop(source, rows=1)
    original = pixels_of(page) if format == "cbz" else read_picture(source).frames[0][..., :3]
    expected = original.repeat(2, 0).repeat(2, 1)
    assert np.array_equal(pixels_of(complete(user).image), expected)

    user.run()
    user.wait(lambda: user.viewer.scene.sides[1].caption == "Saved file")
    output = user.queue.items[0].output
    saved = expected if format == "cbz" else read_picture(output).frames[0][..., :3]
    assert output.suffix == source.suffix and np.array_equal(pixels_of(complete(user).image), saved)
