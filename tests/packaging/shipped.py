"""Runs an installed or built `neural-enlarge` as a user with a bare account would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tests.pictures.samples import difference, saved, smooth

ROOT = Path(__file__).resolve().parents[2]
SECONDS = 300


@dataclass
class Program:
    path: Path
    home: Path
    log: str = ""  # what the last run wrote to standard error

    @property
    def environment(self):
        """Empty, but for what keeps its files out of the real home, and what Windows needs."""
        if sys.platform != "win32":
            return {"HOME": str(self.home)}
        private = dict.fromkeys(("USERPROFILE", "TEMP"), str(self.home))
        data = str(self.home / "data")
        system = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT")}
        return private | system | {"NEURAL_ENLARGE_DATA": data}

    def __call__(self, *arguments, status=0, **variables):
        done = subprocess.run(
            [self.path, *arguments],
            cwd=self.home,
            env=self.environment | variables,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )
        self.log = done.stderr
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr and "WARNING" not in done.stderr
        return done.stdout

    def enlarge(self, *arguments, status=0, **variables):
        """Each picture's result by its name, and the summary."""
        lines = self("run", "--json", *arguments, status=status, **variables).splitlines()
        *results, last = map(json.loads, lines)
        return {Path(result["source"]).name: result for result in results}, last["summary"]


def draw_folder(home):
    (home / "in" / "más").mkdir(parents=True)
    saved(home / "in" / "a.png")
    saved(home / "in" / "más" / "写真.jpg", quality=95)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def assert_enlarged(path):
    assert difference(pixels(path)[..., :3], smooth(size=(96, 64))) < 3


def assert_folder_enlarged(folder):
    assert_enlarged(folder / "a.png")
    assert_enlarged(folder / "más" / "写真.jpg")
