import pytest

from neural_enlarge.gui.common import theme
from tests.gui.user import picture


def test_the_window_comes_back_as_it_was_left(launch, tmp_path):
    user = launch()
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.command("beside")
    user.command("dark_theme")
    user.click("More options")
    user.window.showMaximized()
    user.quit()
    theme.choose("light")

    user = launch()
    assert user.window.isMaximized() and user.window.pane.layouts.value == "beside"
    assert user.window.panel.fields["quality"].isVisible()
    assert theme.colours() == theme.DARK and user.window.commands["dark_theme"].isChecked()
    user.command("light_theme")
    assert user.window.queue_panel.grab().toImage().pixelColor(0, 0).name() == theme.LIGHT.panel


@pytest.mark.parametrize("damage", [b"\xff\x00[", b"[General]\ntheme=a,b\ngeometry=7\npreview=[1]"])
def test_a_damaged_file_costs_only_the_look(launch, private_data_folder, damage):
    (private_data_folder / "view.ini").write_bytes(damage)
    assert launch().window.commands["system_theme"].isChecked()
