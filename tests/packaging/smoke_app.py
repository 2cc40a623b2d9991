"""The built app's command line. It needs dist/, so it runs only when named."""

import json
import ssl
import sys
import zipfile
from dataclasses import asdict

import numpy as np
import pillow_heif
import pytest
import pyvips
import trustme
from PIL import Image

from neural_enlarge.batch.pipeline import FEWEST_FOR_PROCESSES
from neural_enlarge.engines.processor import usable_cores
from neural_enlarge.pictures.reading import read_picture
from tests.models import ncnn_files, pth_files, random_weights
from tests.models.local_server import serving
from tests.packaging.shipped import ROOT, assert_enlarged, assert_folder_enlarged, pixels
from tests.pictures.metadata.test_gain_maps import hdr, ultra_hdr
from tests.pictures.samples import difference, image_of, noise, saved, smooth


@pytest.mark.parametrize("engine", ["tensorflow", "ncnn", "litert"])
def test_both_subpixel_paths_give_the_same_folder(app, tmp_path, engine):
    for method in ("deconv", "phase-shift"):
        options = "--device", "cpu", "--subpixel", method, "-o", method
        app.enlarge("in", *options, NEURAL_ENLARGE_CPU_ENGINE=engine)
        assert_folder_enlarged(tmp_path / method)
    assert difference(*(pixels(tmp_path / m / "a.png") for m in ("deconv", "phase-shift"))) == 0


def test_every_codec_is_there(app, tmp_path):
    names = [f"b.{extension}" for extension in ("webp", "avif", "tif", "bmp", "tga", "gif")]
    for name in names:
        saved(tmp_path / "in" / name)
    deep = pyvips.Image.new_from_array(smooth(dtype=np.uint16), interpretation="rgb16")
    for name in ("deep.png", "deep.tif"):
        (tmp_path / "in" / name).write_bytes(deep.write_to_buffer(name[4:]))
    app.enlarge("in", "-o", "out")
    for name in names[:-1]:
        assert_enlarged(tmp_path / "out" / name)
    assert pixels(tmp_path / "out" / "b.gif").shape[:2] == (64, 96)
    for name in ("deep.png", "deep.tif"):
        result = pyvips.Image.new_from_buffer((tmp_path / "out" / name).read_bytes(), "").numpy()
        assert difference(result, smooth(size=(96, 64), dtype=np.uint16)) < 3 * 257


@pytest.mark.parametrize(("name", "label"), [("a.heic", "HEIC"), ("a.jxl", "JPEG XL")])
def test_gpl_codecs_work_or_are_refused_as_the_terms_say(app, app_folder, tmp_path, name, label):
    if label == "HEIC":
        pillow_heif.from_pillow(image_of(smooth())).save(tmp_path / name, quality=95)
    else:
        (tmp_path / name).write_bytes(pytest.importorskip("pyjpegxl").encode_from_numpy(smooth()))
    has_gpl = "This build reads HEIC" in next(app_folder.rglob("TERMS.txt")).read_text("utf-8")
    assert any(app_folder.rglob("*x265*" if label == "HEIC" else "_pyjpegxl*")) == has_gpl
    results, _ = app.enlarge(name, status=0 if has_gpl else 1)
    if has_gpl:
        (frame,) = read_picture(tmp_path / results[name]["output"]).frames
        assert difference(frame, smooth(size=(96, 64))) < 3
    else:
        assert f"without {label}" in results[name]["reason"]


def test_a_texture_a_gain_map_and_a_comic(app, tmp_path):
    saved(tmp_path / "in" / "b.dds", pixel_format="DXT1")
    ultra_hdr(tmp_path / "in" / "hdr.jpg")
    with zipfile.ZipFile(tmp_path / "in" / "comic.cbz", "w") as comic:
        comic.write(tmp_path / "in" / "a.png", "1.png")
    app.enlarge("in", "-o", "out", "-m", "fast")
    assert difference(pixels(tmp_path / "out" / "b.dds")[..., :3], smooth(size=(96, 64))) < 5
    assert hdr(tmp_path / "out" / "hdr.jpg").max() > 3.5
    with zipfile.ZipFile(tmp_path / "out" / "comic.cbz") as comic, comic.open("1.png") as page:
        assert_enlarged(page)


def test_presets(app, tmp_path):
    assert "Old photos" in app("presets", "list")
    results, _ = app.enlarge("in/a.png", "--preset", "Web shop", "--size", "300x300", "-o", "out")
    assert pixels(tmp_path / "out" / "a.jpg").shape == (300, 300, 3)
    assert results["a.png"]["bytes"] == (tmp_path / "out" / "a.jpg").stat().st_size
    app("presets", "save", "Mine", "--scale", "3")
    app.enlarge("in/a.png", "--preset", "Mine")
    assert pixels(tmp_path / "in" / "a_3x.png").shape == (96, 144, 3)


def test_auto_chooses_a_model_for_each_picture(app, tmp_path):
    photo = np.asarray(Image.open(ROOT / "resources" / "sample.jpg"))
    saved(tmp_path / "in" / "worn.jpg", photo, quality=20)
    sprite = noise(1, (16, 16)) % 4 * np.array([80, 40, 60], np.uint8)
    saved(tmp_path / "in" / "sprite.png", sprite.repeat(4, 0).repeat(4, 1))
    results, _ = app.enlarge("in")
    assert (results["worn.jpg"]["model"], results["sprite.png"]["model"]) == ("restore", "pixels")


def test_overwriting_puts_a_strangers_file_in_the_trash(app, tmp_path):
    (tmp_path / "in" / "a_2x.png").write_text("not ours")
    app.enlarge("in/a.png", "--overwrite")
    assert_enlarged(tmp_path / "in" / "a_2x.png")
    if sys.platform == "linux":
        assert (tmp_path / ".local/share/Trash/files/a_2x.png").read_text() == "not ours"


def test_many_icons_go_through_child_processes(app, tmp_path):
    if usable_cores() < 2:
        pytest.skip("with one core there is no pool")
    (tmp_path / "icons").mkdir()
    for number in range(FEWEST_FOR_PROCESSES):
        saved(tmp_path / "icons" / f"{number}.png")
    results, _ = app.enlarge("icons", "-m", "standard", "--verbose")
    assert "without the pool" not in app.log
    assert len(results) == FEWEST_FOR_PROCESSES
    assert_enlarged(tmp_path / "icons_2x" / f"{FEWEST_FOR_PROCESSES - 1}.png")


def test_the_manual_is_there(app_folder):
    manual = next(app_folder.rglob("window.md")).parent
    for page in (ROOT / "docs").glob("*.md"):
        assert (manual / page.name).is_file()
    assert (manual / "figures" / "window.png").is_file()


def test_the_licences_are_there(app_folder):
    licences = next(app_folder.rglob("TERMS.txt")).parent
    texts = {path.parent.name.lower() for path in licences.glob("*/*")}
    assert {"neural-enlarge", "python", "ncnn", "numpy", "pillow", "pyvips"} <= texts
    assert {"ai-edge-litert", "ispc_texcomp", "send2trash", "simplejpeg", "xxhash"} <= texts
    assert any(licences.glob("tensorflow*/THIRD_PARTY_NOTICES.txt"))


def test_a_community_model_gives_its_authors_pixels(app, tmp_path):
    lines = ["Convolution data > x 0=12 1=3 4=1 5=1 6=324", "PixelShuffle x > output 0=2"]
    model = ncnn_files.save(tmp_path / "model.param", ncnn_files.param_text(lines))
    # It repeats each pixel under a pattern that keeps the mean, since a shift of colour is undone.
    weights, pattern = (
        np.zeros((12, 3, 3, 3), "<f4"),
        np.array([0.06, -0.02, 0.04, -0.08] * 3, "<f4"),
    )
    weights[range(12), np.arange(12) // 4, 1, 1] = 1
    model.with_suffix(".bin").write_bytes(bytes(4) + weights.tobytes() + pattern.tobytes())
    app.enlarge("in/a.png", "-m", model.name, "-o", "out")
    expected = ncnn_files.run_in_ncnn(model, smooth().astype(np.float32) / 255).clip(0, 1) * 255
    assert difference(pixels(tmp_path / "out" / "a.png"), expected) < 1

    pth_files.save(tmp_path / "compact.pth", random_weights.compact())
    app("models", "add", "compact.pth")
    assert "compact" in app("models", "list").split()


def test_a_model_downloads_over_tls(app, app_folder, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with serving(tls=tls) as entry:
        catalogue = next(app_folder.rglob("catalogue.json"))
        catalogue.write_text(json.dumps({"version": 1, "models": [asdict(entry)]}))
        app("models", "get", entry.name, status=1)
        app("models", "get", entry.name, REQUESTS_CA_BUNDLE="authority.pem")
    assert "have it" in app("models")
    assert any(app_folder.rglob("cacert.pem"))


def test_the_vulkan_engine(app, tmp_path):
    devices = [each["id"] for each in json.loads(app("devices", "--json"))]
    vulkan = next((each for each in devices if each.startswith("vulkan:")), None)
    if not vulkan and sys.platform != "linux":
        pytest.skip("there is no Vulkan device")
    assert vulkan, "mesa-vulkan-drivers has a software device"
    _, summary = app.enlarge("in", "--device", vulkan, "-m", "fast")
    assert summary["device"] == vulkan
    assert_folder_enlarged(tmp_path / "in_2x")


def test_the_quick_comparison(app):
    report = json.loads(app("compare", "in/a.png", "--quick", "--json", "--device", "cpu"))
    assert report["image"]["identical"]
    assert {row["identical"] for row in report["layers"]} == {True}


def test_training_and_scoring(app, tmp_path):
    (tmp_path / "sharp").mkdir()
    for seed in range(4):
        saved(tmp_path / "sharp" / f"{seed}.png", noise(size=(288, 288), seed=seed))
    app("train", "sharp", "--steps", "2", "-o", "mine.safetensors")
    scores = json.loads(app("score", "in", "-m", "mine.safetensors", "--json"))
    assert scores["mean"]["model"]["psnr"] > 20
