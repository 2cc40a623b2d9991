import shutil
import subprocess
import sys

import pytest

from neural_enlarge.errors import ModelError
from neural_enlarge.models.library.library import (
    BUNDLED,
    add_model,
    list_models,
    load_model,
    remove_model,
)
from tests.models import ncnn_files
from tests.models.pth_files import save
from tests.models.random_weights import compact

DOUBLING = ncnn_files.param_text(
    ["Convolution data > a 0=12 1=1 6=36", "PixelShuffle a > output 0=2"]
)


def names():
    return [model.name for model in list_models() if model.source != "bundled"]


def scale_of(name):
    (scale,) = load_model(name).networks
    return scale


@pytest.mark.parametrize("name", ["standard", "fast"])
def test_bundled_models_have_three_scales(name):
    model = load_model(name)
    assert {scale: net.scale for scale, net in model.networks.items()} == {2: 2, 3: 3, 4: 4}
    assert load_model(name).networks[2] is model.networks[2]


def test_auto_and_pixels_are_listed_and_have_no_networks():
    assert [model.name for model in list_models()] == [*BUNDLED]
    auto, pixels = load_model("auto"), load_model("pixels")
    assert not auto.networks and not pixels.specs and auto.digest != pixels.digest
    assert (auto.takes_level, pixels.takes_level, auto.is_light) == (True, False, True)


@pytest.mark.parametrize("name", ["auto", "restore", "pixels"])
def test_a_model_stored_before_its_name_was_taken_stays_usable(name, tmp_path):
    (added,) = add_model(save(tmp_path / "m.pth", compact(3)))
    stored = added.path.rename(added.path.with_stem(name))
    (linked,) = add_model(save(tmp_path / "folder" / f"{name}.pth", compact(4)).parent)
    assert {each: scale_of(each) for each in names()} == {str(stored): 3, str(linked.path): 4}
    with pytest.raises(ModelError, match="cannot be removed"):
        remove_model(name)
    remove_model(stored)
    assert names() == [linked.name]


def test_only_bundled_models_are_trusted_in_bfloat16(tmp_path):
    bundled = load_model("fast")
    copy = load_model(shutil.copy(bundled.files[0], tmp_path))
    assert "bfloat16" in bundled.specs[2].trusted_precisions
    assert copy.specs[2].trusted_precisions == ("float32",)
    assert copy.is_light and copy.takes_level and copy.specs[2].shares_tiles


def test_choosing_and_listing_import_nothing_heavy():
    code = (
        "import sys, neural_enlarge.cli.models, neural_enlarge.models.library.library as library;"
        "library.list_models(); assert 2 in library.load_model('standard').networks;"
        "print({'numpy', 'requests', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_file_is_read_again_only_when_it_changes(tmp_path):
    first = load_model(path := save(tmp_path / "mine.pth", compact(2)))
    digest = first.digest
    assert first.name == "mine" and load_model(str(path)) is first
    assert load_model(shutil.copy(path, tmp_path / "copy.pth")).digest == digest
    save(path, compact(3))
    assert scale_of(path) == 3 and load_model(path).digest != digest


def test_an_ncnn_models_digest_covers_its_weights(tmp_path):
    one = ncnn_files.save(tmp_path / "one.param", DOUBLING)
    other = ncnn_files.save(tmp_path / "other.param", DOUBLING, half=True)
    assert load_model(one).digest == load_model(one.with_suffix(".bin")).digest
    assert load_model(one).digest != load_model(other).digest


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("standrad", "no model or file called 'standrad'"),
        ("", "no model or file"),
        ("a\0.pth", "no model or file"),
        pytest.param("x" * 5000 + ".pth", "no model or file", id="long"),
        ("realesr-animevideov3", "models get realesr-animevideov3"),
        (".", "models add"),
    ],
)
def test_a_name_that_is_no_model(name, message):
    with pytest.raises(ModelError, match=message):
        load_model(name)


def test_an_added_model_outlives_its_file_until_it_is_removed(tmp_path):
    path = save(tmp_path / "4x.Übergröße v1.2.pth", compact(4))
    (model,) = add_model(path)
    assert add_model(path) == [model]
    path.unlink()
    assert (model.name, scale_of(model.name)) == ("4x.Übergröße v1.2", 4)
    remove_model(model.name)
    assert names() == []


def test_adding_never_replaces_or_hides_another_model(tmp_path):
    for name, scale in [("m", 2), ("m", 3), ("fast", 4), ("realesr-animevideov3", 1)]:
        add_model(save(tmp_path / f"{name}.pth", compact(scale)))
    scales = {name: scale_of(name) for name in names()}
    assert scales == {"m": 2, "m-2": 3, "fast-2": 4, "realesr-animevideov3-2": 1}


def test_a_bad_file_is_not_added(tmp_path, private_data_folder):
    (path := tmp_path / "bad.pth").write_bytes(b"PK\x03\x04")
    for bad in (path, tmp_path / "missing.pth"):
        with pytest.raises(ModelError, match=bad.name):
            add_model(bad)
    assert not list(private_data_folder.iterdir())


def test_a_folders_models_are_used_where_they_lie(tmp_path):
    folder = tmp_path / "models"
    ncnn_files.save(folder / "lite.param", DOUBLING)
    (folder / "._lite.param").write_bytes(b"macOS")
    (folder / "LICENSE.txt").write_text("")
    assert [model.name for model in add_model(folder)] == ["lite"]
    save(folder / "later.pth", compact(3))
    assert {name: scale_of(name) for name in names()} == {"later": 3, "lite": 2}
    with pytest.raises(ModelError, match="your own file"):
        remove_model("lite")
    remove_model(folder)
    assert names() == [] and len(list(folder.iterdir())) == 5


def test_a_name_that_is_taken_is_listed_as_a_path(tmp_path):
    add_model(save(tmp_path / "m.pth", compact(2)))
    path = save(tmp_path / "folder" / "m.pth", compact(3))
    (model,) = add_model(path.parent)
    assert (model.name, scale_of(model.name), scale_of("m")) == (str(path.resolve()), 3, 2)


def test_a_folder_that_has_gone_can_still_be_removed(tmp_path):
    add_model(folder := save(tmp_path / "card" / "m.pth", compact()).parent)
    shutil.rmtree(folder)
    assert names() == []
    remove_model(folder)
    with pytest.raises(ModelError, match="no added model or folder"):
        remove_model(folder)


def test_an_empty_folder_and_a_bundled_model_are_refused(tmp_path):
    with pytest.raises(ModelError, match="no model files"):
        add_model(tmp_path)
    with pytest.raises(ModelError, match="cannot be removed"):
        remove_model("standard")


def test_the_version_1_list_of_folders(tmp_path, private_data_folder):
    save(tmp_path / "m.pth", compact())
    listing = private_data_folder / "model-folders.json"
    listing.write_text(f'{{"version": 1, "folders": ["{tmp_path.as_posix()}"]}}', "utf-8")
    assert names() == ["m"]


@pytest.mark.parametrize("contents", ["{", '{"version": 2, "folders": {}}'])
def test_an_unreadable_list_of_folders_stops_only_its_own_change(
    contents, tmp_path, private_data_folder
):
    (listing := private_data_folder / "model-folders.json").write_text(contents)
    add_model(save(tmp_path / "m.pth", compact()))
    assert names() == ["m"]
    with pytest.raises(ModelError, match=r"model-folders\.json"):
        add_model(tmp_path)
    assert listing.read_text() == contents


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_link_is_added_under_its_own_name(tmp_path):
    (link := tmp_path / "mine.pth").symlink_to(save(tmp_path / "0a1b2c", compact()))
    assert [model.name for model in add_model(link)] == ["mine"]


def test_half_an_ncnn_model_is_not_listed_as_ready(tmp_path):
    for name in ("whole", "half"):
        ncnn_files.save(tmp_path / f"{name}.param", DOUBLING)
    (tmp_path / "half.bin").unlink()
    assert [model.name for model in add_model(tmp_path)] == ["whole"]
