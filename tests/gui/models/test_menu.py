import json
import shutil
from dataclasses import asdict

import pytest

from neural_enlarge.gui.models.browser import ModelBrowser
from neural_enlarge.gui.models.menu import BROWSE
from neural_enlarge.gui.models.sample_delegate import DETAIL
from neural_enlarge.locations import resource
from neural_enlarge.models.library import catalogue
from neural_enlarge.models.library.library import BUNDLED, list_models
from neural_enlarge.settings import Settings
from tests.models.local_server import MODEL, serving
from tests.models.pth_files import save
from tests.models.random_weights import compact


@pytest.fixture
def offer(monkeypatch, tmp_path):
    """Makes one entry the whole catalogue, so that nothing can reach beyond this machine."""

    def replace_catalogue(entry):
        (tmp_path / "catalogue.json").write_text(json.dumps({"models": [asdict(entry)]}))
        monkeypatch.setattr(catalogue, "resource", lambda name: tmp_path / name)
        catalogue.catalogue.cache_clear()

    yield replace_catalogue
    catalogue.catalogue.cache_clear()


def test_one_click_downloads_a_model_and_uses_it(launch, offer):
    with serving() as entry:
        offer(entry)
        user = launch()
        menu = user.window.panel.model.choice
        assert menu.itemText(menu.findData(entry.name)).endswith(" MB download")
        user.pick(menu, entry.name)
        user.wait(lambda: user.settings.model == entry.name)
    assert menu.currentText() == entry.menu


def test_a_failed_download_is_told_and_changes_nothing(launch, offer):
    with serving(status=404) as entry:
        offer(entry)
        user = launch()
        user.pick(user.window.panel.model.choice, entry.name)
        user.told("status 404")
    assert user.window.panel.model.choice.currentData() == Settings.model


def test_a_download_shows_progress_and_can_be_cancelled(launch, offer):
    with serving(MODEL[: len(MODEL) // 2], length=len(MODEL), stall=True) as entry:
        offer(entry)
        user = launch()
        user.pick(user.window.panel.model.choice, entry.name)
        user.wait(lambda: user.window.library.downloaded_bytes)
        user.click("Cancel")
        assert user.window.library.downloading is None
    user.quit()
    assert [model.name for model in list_models()] == list(BUNDLED)


def test_a_dropped_model_is_used_until_it_is_removed_in_the_browser(user, tmp_path):
    save(tmp_path / "mine.pth", compact())
    user.drop(tmp_path / "mine.pth")
    user.wait(lambda: user.settings.model == "mine")

    menu = user.window.panel.model.choice
    user.wait(lambda: menu.currentData(DETAIL) == "Compact, 2×. Very quick")

    user.pick(menu, BROWSE)
    browser = user.dialog(ModelBrowser)
    assert browser.current == "mine"
    assert browser.table.topLevelItemCount() == len(BUNDLED) + 1 + len(catalogue.catalogue())
    mine = browser.table.topLevelItem(len(BUNDLED))
    assert [mine.text(n) for n in range(4)] == ["mine", "Compact, 2×", "Very quick", "Added by you"]
    browser.table.setCurrentItem(mine)
    user.click("Remove", browser)
    user.wait(lambda: user.settings.model == Settings.model)
    assert (tmp_path / "mine.pth").exists()

    browser.table.setCurrentItem(browser.table.topLevelItem(list(BUNDLED).index("fast")))
    user.click("Use this model", browser)
    assert user.settings.model == "fast"


def test_a_dropped_folder_of_models_is_listed_and_a_damaged_model_is_named(user, tmp_path):
    for name in ("one.pth", "two.pth"):
        save(tmp_path / name, compact())
    user.drop(tmp_path)
    user.wait(lambda: user.window.panel.model.choice.findData("two") > 0)

    (tmp_path / "Bad.pth").write_bytes(b"not a model")
    user.drop(tmp_path / "Bad.pth")
    user.told("Bad.pth: ")


def test_noise_removal_is_offered_only_for_models_that_take_it(user, tmp_path):
    save(tmp_path / "foreign.pth", compact())
    shutil.copy(resource("models/fast-2x.safetensors"), tmp_path / "trained.safetensors")
    user.window.panel.denoise.setValue(50)
    for name, is_offered in (("foreign.pth", False), ("trained.safetensors", True)):
        user.drop(tmp_path / name)
        user.wait(lambda name=name: name.startswith(user.settings.model))
        user.wait(lambda wanted=is_offered: user.window.panel.auto_denoise.isVisible() == wanted)
        assert user.settings.denoise == (0.5 if is_offered else "auto")
