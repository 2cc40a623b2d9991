import re

import pytest

from neural_enlarge.models.importers.reading import read_model_file
from neural_enlarge.models.library.catalogue import catalogue, catalogue_entry
from tests.models.pth_files import save
from tests.models.random_weights import compact, esrgan, span


def test_every_entry_is_complete():
    assert len({entry.name.casefold() for entry in catalogue()}) == len(catalogue())
    assert any(entry.menu for entry in catalogue())
    for entry in catalogue():
        assert re.fullmatch(rf"https://github\.com/.*/{re.escape(entry.name)}\.pth", entry.url)
        assert re.fullmatch("[0-9a-f]{64}", entry.sha256)
        assert entry.purpose and entry.author and entry.licence


def test_size_and_speed_in_words():
    general, anime = map(catalogue_entry, ["REALESR-general-x4v3", "realesr-animevideov3"])
    assert (general.size_text, general.speed_text) == ("5 MB", "2x slower")
    assert anime.speed_text == "quickest"


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("realesr-general-x4v3", lambda: compact(4, width=64, depth=32)),
        ("realesr-animevideov3", lambda: compact(4, width=64, depth=16)),
        ("RealESRGAN_x4plus_anime_6B", lambda: esrgan(doublings=2, size=(64, 32, 6))),
        ("RealESRGAN_x2plus", lambda: esrgan(doublings=2, unshuffle=2, size=(64, 32, 23))),
        ("2x_ModernSpanimationV1", lambda: span(2, width=64, folded=True)),
    ],
)
def test_the_stated_work_is_that_of_such_a_network(name, make, tmp_path):
    entry, network = catalogue_entry(name), read_model_file(save(tmp_path / "m.pth", make()))
    assert (entry.scale, entry.multiply_adds) == (network.scale, network.multiply_adds)
