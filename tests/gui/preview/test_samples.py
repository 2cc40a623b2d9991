import numpy as np
from PIL import Image

from neural_enlarge.gui.models.browser import ModelBrowser
from neural_enlarge.gui.preview.sample_image import detailed_spot
from neural_enlarge.models.library.library import BUNDLED
from tests.gui.preview.looking import complete
from tests.gui.user import pixels_of


def test_the_model_list_shows_each_model_on_the_selected_picture(user, tmp_path):
    library, menu = user.window.library, user.window.panel.model.choice
    source = np.random.default_rng(0).integers(0, 256, (22, 32, 3), np.uint8)
    Image.fromarray(source).save(tmp_path / "a.png")
    Image.new("RGB", (3, 2), "blue").save(tmp_path / "b.png")
    user.drop(tmp_path / "a.png", rows=1)
    complete(user)
    assert not library.samples

    menu.showPopup()
    user.wait(lambda: library.samples.keys() == BUNDLED.keys())
    before, after = np.hsplit(pixels_of(library.samples["pixels"]), 2)
    assert np.array_equal(
        before, Image.fromarray(source).resize((64, 44), Image.Resampling.BICUBIC)
    )
    assert np.array_equal(after, source.repeat(2, 0).repeat(2, 1))
    menu.hidePopup()

    user.drop(tmp_path / "b.png", rows=2)
    user.wait(lambda: user.viewer.viewport and user.viewer.viewport.picture == (6, 4))
    user.command("models")
    user.dialog(ModelBrowser)
    user.wait(lambda: "fast" in library.samples)
    assert (pixels_of(library.samples["fast"]) == (0, 0, 255)).all()


def test_the_spot_is_the_most_detailed_one_in_view():
    frame = np.zeros((200, 300, 3), np.uint8)
    frame[20:40:2, 20:40], frame[150:170:2, 250:270] = 255, 100
    left, top, right, bottom = detailed_spot(frame, (0, 0, 1, 1), (40, 40))
    assert left < 30 < right and top < 30 < bottom
    left, top, right, bottom = detailed_spot(frame, (0.5, 0.5, 1, 1), (40, 40))
    assert left < 260 < right and top < 160 < bottom
