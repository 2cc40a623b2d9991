"""The app on Linux, Windows and macOS. Run it through build.py, which makes its environment."""

import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.datastruct import Tree
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from neural_enlarge import __version__
from neural_enlarge.locations import resource

HERE = Path(CONF["specpath"])
sys.path.insert(0, str(HERE))

import contents  # noqa: E402
import identity  # noqa: E402
import notices  # noqa: E402

ICON = str(resource("icon.png"))  # PyInstaller converts it to .ico and .icns

analysis = Analysis(
    [str(HERE / "launcher.py")],
    hiddenimports=[
        *collect_submodules("neural_enlarge"),  # the subcommands are imported by name
        *filter(find_spec, ("pyjpegxl", "pylibjxl")),  # as are these, which a build may lack
        *("_cffi_backend", "isal.igzip_lib"),  # imported from C
    ],
    datas=[
        *collect_data_files("neural_enlarge.manual"),
        *collect_data_files("neural_enlarge.resources"),
    ],
    excludes=contents.UNUSED_MODULES,
)
if sys.platform == "linux":
    analysis.binaries = contents.with_pythons_own(analysis.binaries)
    analysis.exclude_system_libraries(contents.SYSTEM_LIBRARIES)
files = contents.needed(analysis.binaries + analysis.datas)

licences = Path(CONF["workpath"], "licences")
notices.write_notices(licences, files + analysis.pure + analysis.scripts)
modules_archive = PYZ(analysis.pure)


def program(name: str, console: bool) -> EXE:
    return EXE(
        modules_archive,
        analysis.scripts,
        [("X utf8", None, "OPTION")],  # file names and pipes must not depend on the locale
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else ICON,
        version=identity.windows_version(name, __version__) if sys.platform == "win32" else None,
    )


folder = COLLECT(
    program("neural-enlarge-gui", console=False),
    program("neural-enlarge", console=True),
    files,
    Tree(str(licences), "licences"),
    name="neural-enlarge",
    strip=sys.platform == "darwin",  # there it must precede the signing
)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{identity.NAME}.app",
        icon=ICON,
        version=__version__,
        bundle_identifier="neural-enlarge.app",
        info_plist=identity.MAC_PROPERTIES,
    )
