import shutil
from dataclasses import replace

import pytest

from neural_enlarge.settings import Settings
from tests.gui.user import folder_of, picture


@pytest.fixture
def saved(private_data_folder):
    return private_data_folder / "window" / "state-1.jsonl"


def test_queue_and_settings_come_back_but_not_overwrite_or_phase_shift(launch, tmp_path):
    user, settings = launch(), Settings(width=100, format="jpeg", output=tmp_path / "out")
    user.window.panel.load(settings)
    user.drop(folder_of(tmp_path / "in", 1), rows=1)
    user.run()
    user.drop(picture(tmp_path / "写真 %1.png"), rows=2)
    user.window.panel.load(replace(settings, overwrite=True))
    user.click("Phase shift")
    before = [(item.source, item.output, item.description) for item in user.queue.items]
    user.quit()

    user = launch()
    assert [(item.source, item.output, item.description) for item in user.queue.items] == before
    assert user.settings == settings
    assert user.window.runner.run is None


def test_the_queue_is_on_disk_without_closing(launch, tmp_path, saved):
    user = launch()
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.wait(lambda: saved.exists() and b"1.png" in saved.read_bytes())
    shutil.copy(saved, saved.with_name("state-2.jsonl"))  # as a crash would leave it
    assert list(launch().statuses) == ["0.png", "1.png"]


def test_two_windows_lose_nothing(launch, tmp_path, saved):
    users = launch(), launch()
    for number, user in enumerate(users):
        user.drop(picture(tmp_path / f"{number}.png"), rows=1)
    for user in users:
        user.quit()
    user = launch()
    assert sorted(user.statuses) == ["0.png", "1.png"]
    user.quit()
    assert len(list(saved.parent.iterdir())) == 1


@pytest.mark.parametrize("damage", [b'{"source": {"pa', b"\xff\x00", b"[]", b'{"source": 3}'])
def test_a_damaged_line_costs_only_itself_and_the_file_is_kept(launch, tmp_path, saved, damage):
    user = launch()
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.quit()
    _, *items = saved.read_bytes().splitlines()
    saved.write_bytes(contents := b"\n".join([damage, *items]))

    user = launch()
    assert list(user.statuses) == ["0.png", "1.png"]
    user.told("could not be read")
    assert [path.read_bytes() for path in saved.parent.glob("damaged-*")] == [contents]


def test_a_later_release_s_file_is_left_alone(launch, saved):
    saved.parent.mkdir()
    saved.write_text(contents := '{"version": 2}\n{"something": "new"}\n')
    launch().quit()
    assert saved.read_text() == contents


def test_the_first_format_still_opens(launch, saved):
    saved.parent.mkdir()
    saved.write_text(
        '{"version": 1, "settings": {"scale": 3.0}}\n'
        '{"source": {"path": "/gone/a.png"}, "result": null, "again": false}\n'
    )
    user = launch()
    assert user.settings.scale == 3 and user.statuses == {"a.png": "waiting"}
