"""The entry point of both of the app's programs."""

import os
import sys
from pathlib import Path
from types import ModuleType

from neural_enlarge.engines.child_process import serve_if_child


def keep_libraries_to_ourselves() -> None:
    """A file manager or viewer that we start must not load the app's libraries or Qt plug-ins."""
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)  # our Qt has an embedded qt.conf
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)  # this process's loader has read it already
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    elif sys.platform == "win32":
        import ctypes

        os.add_dll_directory(sys._MEIPASS)  # unlike the setting that it replaces, not inherited
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    # So our own children must set their library path up afresh.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def do_without_the_remote_profiler() -> None:
    """TensorFlow imports these 23 MB, and calls them only to profile another machine."""
    name = "tensorflow.python.profiler.internal._pywrap_profiler_plugin"
    sys.modules[name] = ModuleType(name)


keep_libraries_to_ourselves()
do_without_the_remote_profiler()
serve_if_child()
if Path(sys.executable).stem.lower().endswith("-gui"):
    from neural_enlarge.gui.app import main
else:
    from neural_enlarge.cli.main import main
sys.exit(main())
