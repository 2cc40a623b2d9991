import sys

import pytest

from neural_enlarge.locations import data_folder


@pytest.mark.skipif(sys.platform != "linux", reason="the usual folder is moved by a Linux variable")
@pytest.mark.parametrize("exists", [False, True])
def test_the_data_folder_is_private(exists, tmp_path, monkeypatch):
    monkeypatch.delenv("NEURAL_ENLARGE_DATA")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    if exists:
        (tmp_path / "neural-enlarge").mkdir(0o755)
    assert data_folder() == tmp_path / "neural-enlarge"
    assert data_folder().stat().st_mode & 0o777 == 0o700


def test_a_relative_data_folder_stays_where_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_DATA", "relative-data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(data_folder())
    assert data_folder() == tmp_path / "relative-data"
