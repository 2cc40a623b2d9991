import json

import numpy as np
import pytest

from neural_enlarge.cli.main import main
from neural_enlarge.training.scoring import quality


def test_scores_of_two_flat_greys_follow_the_formulas():
    dark, light = (np.full((20, 20, 3), value, np.uint8) for value in (0, 51))
    a, b = 16, 16 + 219 / 5
    psnr, ssim = quality(dark, light, 2)
    assert psnr == pytest.approx(20 * np.log10(255 / (b - a)))
    assert ssim == pytest.approx((2 * a * b + 2.55**2) / (a * a + b * b + 2.55**2))


def test_the_table_has_a_row_for_each_picture_and_the_mean(folder, capsys):
    assert main(["score", str(folder), "-m", "fast", "--jpeg", "60"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[-1][-5:] for line in lines[2:]] == [f"{n}.png" for n in range(4)] + ["2x"]


def test_bicubic_gets_its_published_score_on_set5(reference_data, capsys):
    assert main(["score", str(reference_data / "evaluation/Set5"), "-m", "fast", "--json"]) == 0
    bicubic = json.loads(capsys.readouterr().out)["mean"]["bicubic"]
    assert bicubic == pytest.approx({"psnr": 33.67, "ssim": 0.93}, abs=0.006)
