# /// script
# requires-python = ">=3.14,<3.15"
# ///
"""Build the self-contained app in dist/, and an archive of it: `uv run packaging/build.py`."""

import argparse
import platform
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from contents import GPL, STRIPPED

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
DIST = ROOT / "dist"
APP = DIST / ("Neural Enlarge.app" if sys.platform == "darwin" else "neural-enlarge")
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
MACHINE = platform.machine().lower().replace("amd64", "x86_64")


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True)


def requirements(gpl: bool, cuda: bool) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    wanted = project["project"]["dependencies"] + project["dependency-groups"]["app"]
    if cuda:
        wanted += project["project"]["optional-dependencies"]["cuda"]
    elif MACHINE == "x86_64":  # elsewhere the plain package has no CUDA in it
        wanted = [re.sub(r"^tensorflow\b", "tensorflow-cpu", each) for each in wanted]
    return [each for each in wanted if gpl or not each.startswith(GPL)]


def make_environment(work: Path, packages: list[str]) -> tuple[Path, str]:
    """Install our wheel beside these packages. Returns that Python, and the wheel's version."""
    shutil.rmtree(work, ignore_errors=True)
    run("uv", "venv", "--quiet", "--project", ROOT, work / "venv")
    python = work / "venv" / ("Scripts/python.exe" if SYSTEM == "windows" else "bin/python")
    run("uv", "build", "--quiet", "--out-dir", work / "wheel", ROOT)
    [wheel] = (work / "wheel").glob("*.whl")
    install = ("uv", "pip", "install", "--quiet", "--python", python)
    run(*install, "--compile-bytecode", *packages)
    run(*install, "--no-deps", wheel)
    return python, wheel.name.split("-")[1]


def finish_for_linux() -> None:
    libraries = APP / "_internal"
    run("strip", "--strip-unneeded", *(path for each in STRIPPED for path in libraries.glob(each)))
    # The two programs differ only in name here.
    (APP / "neural-enlarge-gui").unlink()
    (APP / "neural-enlarge-gui").hardlink_to(APP / "neural-enlarge")
    shutil.copytree(HERE / "linux", APP, dirs_exist_ok=True)
    shutil.copy(ROOT / "resources" / "icon.png", APP / "neural-enlarge.png")


def make_archive(name: str) -> Path:
    archive = DIST / f"{name}.{'zip' if SYSTEM == 'windows' else 'tar.xz'}"
    if SYSTEM == "windows":
        shutil.make_archive(str(DIST / name), "zip", DIST, APP.name)
    elif SYSTEM == "macos":
        run("tar", "-cJf", archive, "-C", DIST, APP.name)
    else:
        xz = "xz --threads=0 --x86 --lzma2=preset=7"
        run("tar", "-cf", archive, "-I", xz, "--owner=0", "--group=0", "-C", DIST, APP.name)
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--no-gpl", "--no-heic", action="store_true", help="leave out HEIC and JPEG XL")
    add("--cuda", action="store_true", help="include NVIDIA's libraries (Linux; several GB)")
    add("--no-archive", action="store_true", help="skip the slow compression")
    args = parser.parse_args()
    if args.cuda and (SYSTEM, MACHINE) != ("linux", "x86_64"):
        parser.error("--cuda needs Linux on x86-64")

    work = ROOT / "build" / "app"
    python, version = make_environment(work, requirements(not args.no_gpl, args.cuda))
    # With -P the checkout's own package cannot stand in for the wheel's.
    pyinstaller = (python, "-P", "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN")
    run(*pyinstaller, "--distpath", DIST, "--workpath", work, HERE / "neural-enlarge.spec")
    if SYSTEM == "linux":
        finish_for_linux()
    if SYSTEM != "macos":  # a signed bundle must stay as it is
        (APP / "_internal" / "licences").rename(APP / "licences")
    files = (path.stat() for path in APP.rglob("*") if path.is_file())
    print(f"{APP}: {sum({file.st_ino: file.st_size for file in files}.values()) / 1e6:.0f} MB")
    if not args.no_archive:
        variant = "-cuda" * args.cuda + "-no-gpl" * args.no_gpl
        archive = make_archive(f"neural-enlarge-{version}-{SYSTEM}-{MACHINE}{variant}")
        print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
