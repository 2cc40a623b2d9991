import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from neural_enlarge.gui.queue import row_text
from neural_enlarge.settings import Settings
from tests.gui.user import folder_of, picture
from tests.models.pth_files import save
from tests.models.random_weights import compact


def described(user, item):
    return row_text.description(item, user.queue.is_outdated(item))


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
    before = [
        (item.source, item.own, item.output, described(user, item)) for item in user.queue.items
    ]
    user.quit()

    user = launch()
    assert [
        (item.source, item.own, item.output, described(user, item)) for item in user.queue.items
    ] == before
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


@pytest.mark.parametrize(
    "damage", [b'{"source": {"pa', b"\xff\x00", b"[]", b'{"source": 3}', b'{"number": 0}']
)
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
    saved.write_text(contents := '{"version": 3}\n{"something": "new"}\n')
    launch().quit()
    assert saved.read_text() == contents


def test_each_picture_s_own_settings_and_crop_come_back(launch, tmp_path):
    user = launch()
    user.window.panel.load(Settings(size="30x30", fit="crop", model="fast"))
    user.drop(folder_of(tmp_path / "in", 3), rows=3)
    user.run()
    user.window.pane.crop_moved.emit(0.25)
    user.click_row("1.png")
    user.click("Selected (1)")
    user.window.panel.load(Settings(scale=3, output=tmp_path / "out", overwrite=True))
    user.quit()

    user = launch()
    assert list(map(user.queue.settings_for, user.queue.items)) == [
        Settings(size="30x30", fit="crop", model="fast", crop_position=0.25),
        Settings(scale=3, output=tmp_path / "out"),
        Settings(size="30x30", fit="crop", model="fast"),
    ]
    assert list(map(user.queue.is_outdated, user.queue.items)) == [True, True, False]


def test_a_file_written_by_version_1_opens_whole_and_is_saved_as_version_2(launch, saved):
    saved.parent.mkdir()
    shutil.copy(Path(__file__).with_name("state-version-1.jsonl"), saved)
    user = launch()
    user.told("the Automatic model")
    for _ in range(2):
        others = {"quality": 80, "seamless": True, "output": Path("/home/me/large")}
        assert user.settings == Settings(long_edge=100, model="standard", format="jpeg", **others)
        assert user.rows == [
            "photos",
            "a.png",
            "broken.jpg",
            "photos/2024",
            "写真.png",
            "me",
            "late.png",
        ]
        plain, broken, noted, late = user.queue.items
        assert (plain.output, plain.result.output_size) == (Path("/home/me/large/a.jpg"), (100, 75))
        assert broken.result.reason == "the file is empty" and "JPEG" in noted.result.notes[0]
        assert late.status == "waiting" and late.again
        assert not user.queue.is_outdated(plain)
        user.quit()
        assert saved.read_text().startswith('{"version": 2,')
        user = launch()
        assert not user.window.banner.isVisible()
    user.pick(user.window.panel.model.choice, "auto")
    assert user.row_status("a.png") == "Old settings"


def test_a_version_1_model_named_like_a_newer_one_is_still_the_user_s(launch, saved):
    (folder := saved.parent.parent / "models").mkdir()
    save(folder / "restore.pth", compact())
    saved.parent.mkdir()
    saved.write_text('{"version": 1, "settings": {"model": "restore"}}\n')
    assert Path(launch().settings.model) == folder / "restore.pth"
