"""The app's terms, and the licence of everything that went into it."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from contents import GPL

_TEXTS = Path(__file__).with_name("licences")
_LICENCE_FILE = re.compile(r"(?i)(licen[cs]e|copying|notice|credits)(?!.*\.pyc?$)")


def write_notices(folder: Path, entries: Iterable[tuple[str, str, str]]) -> None:
    """Make `folder`, with TERMS.txt and a subfolder for each owner of PyInstaller's entries."""
    files = {os.path.realpath(source) for _, source, _ in entries}
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(_TEXTS, folder, ignore=shutil.ignore_patterns("terms*"))
    listed = {}
    for package in metadata.distributions():
        own = {os.path.realpath(file.locate()): file for file in package.files or ()}
        if files.isdisjoint(own):
            continue
        listed[package.name.lower().replace("_", "-")] = _summary(package)
        for path, file in own.items():
            if _LICENCE_FILE.search(file.name) and "include" not in file.parts:
                _copy(Path(path), folder / package.name / "-".join(file.parts[1:]))
    _copy(_python_licence(), folder / "Python" / "LICENSE.txt")
    for package_name in _debian_packages(files):
        copyright_file = Path("/usr/share/doc", package_name, "copyright")
        _copy(copyright_file, folder / package_name / "copyright")

    whole = "terms-without-gpl.txt" if set(GPL).isdisjoint(listed) else "terms-with-gpl.txt"
    parts = [(_TEXTS / name).read_text("utf-8") for name in (whole, "terms.txt")]
    lines = (listed[name] + "\n" for name in sorted(listed))
    (folder / "TERMS.txt").write_text("\n".join(parts) + "\n" + "".join(lines), "utf-8")


def _summary(package: metadata.Distribution) -> str:
    about = package.metadata
    classifiers = about.get_all("Classifier", [])
    classified = ", ".join(c.split(" :: ")[-1] for c in classifiers if c.startswith("License"))
    licence = about.get("License-Expression") or classified or about.get("License", "")
    first_line = licence.strip().partition("\n")[0]
    return f"{package.name} {package.version}: {first_line or 'see its folder'}"


def _python_licence() -> Path:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return Path(folder, "LICENSE.txt")


def _debian_packages(files: set[str]) -> Iterator[str]:
    """The packages of the system libraries that are bundled, on a system that can tell."""
    if names := [f"*/{Path(path).name}" for path in files if re.match(r"/usr/lib/.*\.so", path)]:
        if not shutil.which("dpkg-query"):
            print("warning: add the system libraries' licences by hand:", *names, file=sys.stderr)
            return
        found = subprocess.run(["dpkg-query", "-S", *names], capture_output=True, text=True)
        yield from {line.partition(":")[0] for line in found.stdout.splitlines()}


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(source, target)
